"""The settings of a run, and the units of simulation that claims share."""

import hashlib
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields, is_dataclass
from enum import StrEnum
from functools import partial
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


class Effort(StrEnum):
    QUICK = "quick"
    NORMAL = "normal"
    THOROUGH = "thorough"


@dataclass(frozen=True)
class Run:
    """All that the numbers in a report may depend on.

    `probe` is set while a mutant is judged: only "refuted or not" is then read, so a method may skip
    proofs, shrinking and plots.
    """

    seed: int = 0
    effort: Effort = Effort.NORMAL
    probe: bool = False

    def rng(self, name: str) -> np.random.Generator:
        """The random stream of this name, whatever else has been drawn and wherever."""
        key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:16])
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(key,)))

    def budget(self, quick: T, normal: T, thorough: T) -> T:
        return {Effort.QUICK: quick, Effort.NORMAL: normal, Effort.THOROUGH: thorough}[self.effort]


@dataclass(frozen=True)
class Job:
    """The call `function(rng, *arguments)`, made once however many claims and mutants ask for it.

    The function is defined at the top of a module and the arguments are small hashable values, so that
    equal jobs are recognised across processes. Jobs that differ only in `block` get independent streams.
    """

    function: Callable[..., Any]
    arguments: tuple[Hashable, ...] = ()
    block: int = 0

    def __call__(self, run: Run) -> Any:
        return self.function(run.rng(_stable_name(self)), *self.arguments)


def _stable_name(value: object) -> str:
    """Like `repr`, but free of memory addresses, so that every process derives the same stream."""
    if is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__ + _stable_name(tuple(getattr(value, f.name) for f in fields(value)))
    if isinstance(value, partial):
        return _stable_name((value.func, value.args, tuple(value.keywords.items())))
    if isinstance(value, tuple):
        return f"({', '.join(map(_stable_name, value))})"
    if type(value).__repr__ is object.__repr__:
        return type(value).__name__
    return str(getattr(value, "__qualname__", None) or repr(value))
