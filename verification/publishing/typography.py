"""Claims are written for a terminal, with Λ_h and 1e-9. On a page these become true indices and powers."""

import re
from collections.abc import Iterator
from enum import Enum

from verification.publishing.text import power_of_ten


class Level(Enum):
    LINE = ""
    BELOW = "_"
    ABOVE = "^"


_SCIENTIFIC = re.compile(r"(?<![\w.-])(\d(?:\.\d+)?)e([-+]?\d+)(?!\w|\.\d)")
_INDEX = re.compile(
    r"""
    (?<=\S) (?<![A-Za-z]{2}) (?!(?<=_[^\W_])_)  # after a symbol, and not within a name such as path_width
    (?P<level>[_^])
    (?: \{ (?P<braced>[^{}]+) \} | \( (?P<bracketed>[^()]+) \)
      | (?P<bare> (?: ii | max | -½ | [0-9]+ | [A-Za-zα-ω]\u0302?[*′]? ) (?![A-Za-z_]) ) )
    """,
    re.VERBOSE,
)


def runs(text: str) -> Iterator[tuple[Level, str]]:
    """The text, cut where it leaves the line and where it returns."""
    text, start = _SCIENTIFIC.sub(_power, text), 0
    for match in _INDEX.finditer(text):
        if match.start() > start:
            yield Level.LINE, text[start : match.start()]
        yield Level(match["level"]), match["braced"] or match["bracketed"] or match["bare"]
        start = match.end()
    if text[start:]:
        yield Level.LINE, text[start:]


def _power(match: re.Match[str]) -> str:
    power = power_of_ten(int(match[2]))
    return power if match[1] == "1" else f"{match[1]}\N{NO-BREAK SPACE}×\N{NO-BREAK SPACE}{power}"
