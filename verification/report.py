"""The report of a run, of which the terminal, JSON, JUnit and the book are views."""

import platform
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from numerics.atomic import write_text
from numerics.errors import InputError
from verification.claims import Description, Note
from verification.evidence import Plot, Witness
from verification.runs import Effort
from verification.verdicts import Verdict

LARGEST_FILE = 50_000_000


@dataclass(frozen=True)
class Formula:
    text: str
    latex: str


@dataclass(frozen=True)
class MutantResult:
    name: str
    refuted: bool
    option: str | None = None


@dataclass(frozen=True, kw_only=True)
class Result(Description):
    """A claim's description with its verdict and evidence. `changes` are the --set and --edit options."""

    verdict: Verdict
    method: str = ""
    scope: str = ""
    detail: str = ""
    formulas: tuple[Formula, ...] = ()
    conditions: tuple[Formula, ...] = ()
    parts: Mapping[str, str] = field(default_factory=dict)
    changes: tuple[str, ...] = ()
    witness: Witness | None = None
    statistical: bool = False
    factor: float | None = None
    mutants: tuple[MutantResult, ...] = ()
    cases: int | None = None
    episodes: str | None = None
    hypotheses_met: bool | None = None
    figures: Mapping[str, float | str] = field(default_factory=dict)
    plots: tuple[Plot, ...] = ()
    seconds: float = 0.0

    def _repr_html_(self) -> str:
        from verification.views.notebook import result_html

        return result_html(self)


def installed_versions() -> dict[str, str]:
    packages = ("vapvi", "numpy", "scipy", "sympy", "python-flint", "z3-solver")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


@dataclass(frozen=True, kw_only=True)
class Report:
    """`unfinished` lists the claims that an interrupted run did not reach."""

    format: Literal[1] = 1
    seed: int
    effort: Effort = Effort.NORMAL
    versions: Mapping[str, str] = field(default_factory=installed_versions)
    claims: tuple[Result, ...]
    notes: tuple[Note, ...] = ()
    unfinished: tuple[str, ...] = ()
    seconds: float = 0.0

    def __getitem__(self, id: str) -> Result:
        return {result.id: result for result in self.claims}[id]

    def save(self, path: Path | str) -> None:
        from pydantic import TypeAdapter

        write_text(path, TypeAdapter(Report).dump_json(self, indent=1).decode() + "\n")

    @staticmethod
    def load(path: Path | str) -> "Report":
        import json

        from pydantic import TypeAdapter, ValidationError

        try:
            if Path(path).stat().st_size > LARGEST_FILE:
                raise InputError(f"{path} is larger than {LARGEST_FILE // 10**6} MB, the limit for a report")
            return TypeAdapter(Report).validate_python(json.loads(Path(path).read_bytes()))
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror}") from error
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the top level"
            raise InputError(f"{path} is not a report of format 1: at {where}: {first['msg']}") from error
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error

    def _repr_html_(self) -> str:
        from verification.views.notebook import report_html

        return report_html(self)
