"""Single results in the terminal: in full, or a line each."""

from collections.abc import Callable, Sequence

from verification.claims import Description
from verification.evidence import LEVEL, Witness
from verification.report import Result
from verification.verdicts import Verdict
from verification.views import phrases
from verification.views.screen import Screen

STYLES = {
    Verdict.PROVED: "bold green",
    Verdict.SUPPORTED: "green",
    Verdict.REFUTED: "bold red",
    Verdict.UNDEFINED: "magenta",
    Verdict.INCONCLUSIVE: "yellow",
    Verdict.ERROR: "bold reverse red",
}
LONGEST_VALUE = 600


def print_headline(screen: Screen, result: Result) -> None:
    text = f"{result.id}: {result.title}" if result.title else result.id
    screen.hanging(f"{phrases.verdict_phrase(result)}  ", text, 2, STYLES[result.verdict])


def print_description(screen: Screen, claim: Description) -> None:
    screen.field("Place", claim.place)
    screen.field("Statement", claim.statement)
    screen.field("Assumes", *claim.hypotheses)
    screen.field("Comment", claim.comment)
    screen.field("Uses", ", ".join(claim.uses))
    screen.field("Repairs", ", ".join(claim.repairs))


def print_result(result: Result, screen: Screen | None = None) -> None:
    """Everything that is known about one result."""
    screen = screen or Screen()
    print_headline(screen, result)
    screen.field("Changed by", *result.changes)
    print_description(screen, result)
    screen.field("Tested", *(formula.text for formula in result.formulas))
    screen.field("Given", *(condition.text for condition in result.conditions))
    screen.field("Scope", result.scope, phrases.episodes_phrase(result))
    screen.field("Evidence", result.detail)
    if result.witness:
        _print_witness(screen, result.witness)
    screen.field("Figures", *(f"{name}: {phrases.number(value)}" for name, value in result.figures.items()))
    screen.field("Power", phrases.power_phrase(result))
    screen.field("Refutes", *(mutant.name for mutant in result.mutants if mutant.refuted))
    screen.field("Misses", *(mutant.name for mutant in result.mutants if not mutant.refuted))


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


def _print_witness(screen: Screen, witness: Witness) -> None:
    screen.field("Witness", witness.summary)
    for certificate in witness.certificates[:1]:
        values = (f"{name} = {text}" for name, text in certificate.values.items())
        screen.field("At", *(v if len(v) <= LONGEST_VALUE else v[:LONGEST_VALUE] + " …" for v in values))
    screen.field("Limit", witness.limit)
    if frequency := witness.frequency:
        screen.field(
            "Frequency",
            f"{frequency.failures:,} of {frequency.runs:,} runs fail, so the probability is at least "
            f"{frequency.interval()[0]:.3g} (Clopper-Pearson, level {LEVEL:g}); {frequency.allowed:.3g} is allowed.",
        )
