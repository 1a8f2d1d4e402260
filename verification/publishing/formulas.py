"""Where a displayed formula may break across lines, since neither MathJax 3 nor TeX breaks one."""

import re
from collections.abc import Collection

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S", re.DOTALL)
_OPENERS = {"{", "(", "[", r"\{", r"\left", r"\begin", r"\langle", r"\lVert", r"\lvert"}
_CLOSERS = {"}", ")", "]", r"\}", r"\right", r"\end", r"\rangle", r"\rVert", r"\rvert"}
_RELATIONS = {"=", "<", ">"} | {
    f"\\{word}"
    for word in "le leq ge geq ne neq preceq succeq approx lesssim gtrsim land wedge quad qquad".split()
}
_SIGNS = {"+", "-"}
_BINDING = {"^", "_", ",", ":", r"\not", r"\cdot", r"\times", r"\big", r"\Big", *_RELATIONS, *_SIGNS}


def pieces(latex: str) -> list[list[str]]:
    """The formula cut before each outermost relation, and each of those parts before its outermost signs."""
    cuts = _cuts(latex, _RELATIONS | _SIGNS)
    groups = [[latex[: cuts[0][0]] if cuts else latex]]
    for (start, token), end in zip(cuts, [*(cut[0] for cut in cuts[1:]), len(latex)], strict=False):
        if token in _RELATIONS:
            groups.append([])
        # The empty group keeps the operator's spacing.
        groups[-1].append("{}" + latex[start:end])
    return groups


def has_rows(latex: str) -> bool:
    """Whether the formula is already laid out in rows, outside any environment."""
    return bool(_cuts(latex, {"&", r"\\"}, binding=())) or r"\tag" in latex


def _cuts(latex: str, wanted: Collection[str], binding: Collection[str] = _BINDING) -> list[tuple[int, str]]:
    cuts, depth, previous = [], 0, ""
    for match in _TOKEN.finditer(latex):
        token = match[0]
        if previous not in (r"\left", r"\right"):
            depth += (token in _OPENERS) - (token in _CLOSERS)
            if depth < 0:
                return []
            if depth == 0 and token in wanted and previous and previous not in binding:
                cuts.append((match.start(), token))
        previous = token
    return cuts if depth == 0 else []
