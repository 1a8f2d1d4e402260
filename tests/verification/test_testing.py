import subprocess
import sys
from xml.etree import ElementTree

import pytest

from numerics.errors import InputError
from verification.statement_files import stated
from verification.testing import as_tests

STATEMENTS = """
[[claim]]
id = "true"
vars = { x = "real" }
claim = "x^2 >= 0"

[[claim]]
id = "false"
vars = { x = "real" }
claim = "x^2 >= x"

[[claim]]
id = "known-false"
vars = { x = "real" }
claim = "x^2 >= x"
expect = "refuted"
"""
MODULE = """
from verification.claims import claim
from verification.mdp_statements import on_mdps

@claim("too-small")
def too_small():
    return on_mdps("V_star <= 1")
"""
TESTS = """
import my_claims
from verification.testing import as_tests

test_lemmas = as_tests("lemmas.toml", my_claims, expect={"too-small": "refuted"})
"""


def test_one_line_gives_a_test_for_each_claim(tmp_path):
    (folder := tmp_path / "tests").mkdir()
    for name, text in {"lemmas.toml": STATEMENTS, "my_claims.py": MODULE, "test_lemmas.py": TESTS}.items():
        (folder / name).write_text(text)
    subprocess.run([sys.executable, "-m", "pytest", "--junitxml=out.xml"], cwd=tmp_path, capture_output=True)
    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    failures = {case.get("name"): case.findtext("failure") for case in cases}
    assert "Witness" in failures.pop("test_lemmas[false]")
    assert failures == {f"test_lemmas[{id}]": None for id in ("true", "known-false", "too-small")}


@pytest.mark.parametrize("expect", [{"clam": "refuted"}, {"claim": "refutd"}])
def test_a_mistyped_expectation_is_refused(expect):
    with pytest.raises(InputError, match="did you mean"):
        as_tests(stated("x >= 0", {"x": "positive"}), expect=expect)


def test_a_module_without_claims_is_refused():
    with pytest.raises(InputError, match="no claim"):
        as_tests(sys)
