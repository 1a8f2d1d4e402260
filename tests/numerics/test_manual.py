import doctest
from pathlib import Path


def test_the_examples_in_the_manual_run():
    page = Path(__file__).parents[2] / "book" / "manual" / "numerics.md"
    result = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert result.attempted > 0
    assert result.failed == 0
