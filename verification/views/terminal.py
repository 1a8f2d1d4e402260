"""Single results in the terminal: in full, or a line each."""

from collections.abc import Callable, Sequence

from verification.report import Result
from verification.verdicts import Verdict
from verification.views import phrases
from verification.views.fields import result_fields
from verification.views.screen import Screen

STYLES = {
    Verdict.PROVED: "bold green",
    Verdict.SUPPORTED: "green",
    Verdict.REFUTED: "bold red",
    Verdict.UNDEFINED: "magenta",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.ERROR: "bold reverse red",
}


def print_headline(screen: Screen, result: Result) -> None:
    text = f"{result.id}: {result.title}" if result.title else result.id
    screen.hanging(f"{phrases.verdict_phrase(result)}  ", text, 2, STYLES[result.verdict])


def print_result(result: Result, screen: Screen | None = None) -> None:
    """Everything that is known about one result."""
    screen = screen or Screen()
    print_headline(screen, result)
    for label, texts in result_fields(result):
        screen.field(label, *texts)


def print_lines(
    results: Sequence[Result],
    screen: Screen | None = None,
    remark: Callable[[Result], str] = lambda r: r.scope,
) -> None:
    """A table of verdicts and ids, each followed by its `remark`."""
    screen = screen or Screen()
    verdicts = max((len(result.verdict) for result in results), default=0) + 1
    ids = min(max((len(result.id) for result in results), default=0), 30)
    for result in results:
        text = f"{result.id:<{ids}} {remark(result)}"
        indent = min(verdicts + ids + 1, screen.width // 2 + 1)
        screen.hanging(result.verdict.ljust(verdicts), text, indent, STYLES[result.verdict])
