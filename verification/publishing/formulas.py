"""Where a displayed formula may break across lines, since neither MathJax 3 nor TeX breaks one."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S", re.DOTALL)
_OPENERS = {"{", "(", "[", r"\{", r"\left", r"\begin", r"\langle", r"\lVert", r"\lvert"}
_CLOSERS = {"}", ")", "]", r"\}", r"\right", r"\end", r"\rangle", r"\rVert", r"\rvert"}
_SPACES = {r"\quad", r"\qquad"}
_RELATIONS = {*"=<>", r"\le", r"\leq", r"\ge", r"\geq", r"\ne", r"\neq", r"\preceq", r"\succeq", r"\approx"}
_SIGNS = {"+", "-"}
_BINDING = {*"^_,:", r"\not", r"\cdot", r"\times", r"\big", r"\Big", *_SPACES, *_RELATIONS, *_SIGNS}
"""After one of these, a sign or a relation belongs to what went before."""


def clauses(latex: str) -> list[list[str]]:
    """The formula cut after each outermost wide space, and each part before its relations and signs."""
    found: list[list[str]] = [[]]
    start, previous = 0, ""

    def cut(end: int) -> None:
        # An empty group keeps the spacing of the operator that opens a later piece.
        # Another shields a closing "\ ", whose backslash would otherwise escape the end of the formula.
        piece = latex[start:end].strip()
        found[-1].append("{}" * bool(found[-1]) + piece + " {}" * piece.endswith("\\"))

    for match in _outermost(latex):
        if match[0] in _SPACES:
            cut(match.end())
            found.append([])
            start = match.end()
        elif match[0] in _RELATIONS | _SIGNS and previous and previous not in _BINDING:
            cut(match.start())
            start = match.start()
        previous = match[0]
    cut(len(latex))
    return found


def has_rows(latex: str) -> bool:
    """Whether the formula is already laid out in rows, outside any environment."""
    return any(match[0] in ("&", r"\\", r"\tag") for match in _outermost(latex))


def _outermost(latex: str) -> Iterator[re.Match[str]]:
    """The tokens that no bracket, group or environment encloses. One that closes the last of them counts."""
    depth, previous = 0, ""
    for match in _TOKEN.finditer(latex):
        if previous not in (r"\left", r"\right"):
            depth += (match[0] in _OPENERS) - (match[0] in _CLOSERS)
            if depth < 0:
                return
            if depth == 0:
                yield match
        previous = match[0]
