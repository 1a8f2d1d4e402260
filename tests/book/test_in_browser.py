import json

import pytest

from verification.publishing import staging, text
from verification.publishing.build import build

BAD_PAGE = """<!DOCTYPE html><meta name="viewport" content="width=device-width">
<script>MathJax = {tex: {packages: {"[-]": ["noundefined"]}}, options: {enableMenu: false}}</script>
<script src="%s"></script>
<p id="here"><span class="math">\\(x^2\\)</span> <span class="math">\\(\\nosuchcommand\\)</span>
<span class="math">\\(x</span></p>
<a href="#here">sound</a> <a href="gone.html">dead</a>
<svg xmlns:xlink="http://www.w3.org/1999/xlink"><a xlink:href="bad.html#nowhere"><text>box</text></a></svg>
<img src="http://127.0.0.1:8123/pixel.png"> <img src="absent.png">
<div style="width: 600px">wide</div>
"""


@pytest.mark.xdist_group("paper")
def test_every_page_of_the_book_is_sound(faults_in_browser, paper_report, tmp_path):
    build(paper_report, tmp_path)
    pages = tmp_path / "html"
    assert faults_in_browser(pages) == []

    for result in paper_report.claims:
        page, anchor = text.address(result.id).split("#")
        content = (pages / page).read_text("utf-8")
        assert f'id="{anchor}"' in content
        assert content.count(f'src="../_images/{anchor}-plot-') == len(result.plots)
    chapters = sorted(staging.SOURCES.glob("chapters/*.md"))
    assert chapters
    for chapter in chapters:
        download = f"_sources/chapters/{chapter.stem}.ipynb"
        assert download in (pages / "chapters" / f"{chapter.stem}.html").read_text("utf-8")
        cells = json.loads((pages / download).read_text("utf-8"))["cells"]
        prose = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        assert not any(markup in prose for markup in ("{eval}", "{claim}", "{verdict}", ":::", "```{"))


def test_the_browser_finds_each_kind_of_fault(faults_in_browser, tmp_path):
    from importlib.resources import files

    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-chtml.js"
    (tmp_path / "bad.html").write_text(BAD_PAGE % mathjax.as_uri())
    assert {fault.partition(": ")[2] for fault in faults_in_browser(tmp_path)} == {
        "TeX error in Undefined control sequence \\nosuchcommand",
        "mathematics not set: \\(x",
        "dead link to gone.html",
        "dead anchor bad.html#nowhere",
        "outside request http://127.0.0.1:8123/pixel.png",
        "missing absent.png",
        "wider than a phone",
    }
