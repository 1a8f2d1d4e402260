"""Episodes as CSV or Parquet: one row for each transition."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from numerics.atomic import replacing
from numerics.errors import InputError
from numerics.files import cells
from numerics.files.table import PARQUET_SUFFIXES, Column, columns_of, read_table
from numerics.log import Log

if TYPE_CHECKING:
    import pandas as pd

REQUIRED = ("episode", "step", "state", "action", "reward", "next_state")
OPTIONAL = ("terminated", "truncated")
_LOOKALIKES = ("done", "dones", "terminal", "terminals", "is_terminal")
"""Some logs set these at a time limit too, so they may or may not mean terminated."""


def read_episodes(source: "Path | str | pd.DataFrame") -> Log:
    """Read a file or a data frame whose rows are in any order, with steps counted from 0 or from 1."""
    if not isinstance(source, Path | str):
        try:
            table = pa.Table.from_pandas(source)
        except (pa.ArrowException, ValueError) as error:
            raise InputError(f"cannot read the data frame: {error}") from error
        return _log(columns_of(table, REQUIRED, OPTIONAL + _LOOKALIKES))
    try:
        return _log(read_table(Path(source), REQUIRED, OPTIONAL + _LOOKALIKES))
    except InputError as error:
        raise InputError(f"{source}: {error}") from error


def write_episodes(log: Log, path: Path | str) -> None:
    """Write a finite problem's episodes, with steps from 0, in the format that the name's ending asks for."""
    suffix = check_suffix(path)
    if log.states is None or log.actions is None:
        raise InputError("only episodes whose states and actions have labels can be written")
    values = (
        log.episode,
        log.step,
        log.states[log.state],
        log.actions[log.action],
        log.reward,
        pa.array(log.states[log.next_state], mask=log.next_state == cells.ABSENT),
        log.terminated,
        log.last & ~log.terminated,
    )
    table = pa.table(dict(zip(REQUIRED + OPTIONAL, values, strict=True)))
    with replacing(path) as scratch:
        if suffix in PARQUET_SUFFIXES:
            pyarrow.parquet.write_table(table, scratch)
        else:
            pyarrow.csv.write_csv(table, scratch, pyarrow.csv.WriteOptions(quoting_header="none"))


def check_suffix(path: Path | str) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", *PARQUET_SUFFIXES):
        raise InputError(f"cannot write {path}: the name must end in .csv or .parquet")
    return suffix


def _log(columns: dict[str, Column]) -> Log:
    if "terminated" not in columns and (unclear := next((n for n in _LOOKALIKES if n in columns), None)):
        raise InputError(
            f"the column {unclear} may or may not mean that nothing more is earned. If it does, name it "
            "terminated; where it only marks a time limit, move the mark to a column truncated"
        )
    _, (episode,) = cells.labels([columns["episode"]])
    states, (state, next_state) = cells.labels([columns["state"], columns["next_state"]])
    actions, (action,) = cells.labels([columns["action"]])
    for name, codes in (("episode", episode), ("state", state), ("action", action)):
        _check_present(columns[name], codes)
    terminated, truncated = (
        cells.flags(columns[name]) if name in columns else np.zeros(len(episode), dtype=bool)
        for name in OPTIONAL
    )
    _check_present(columns["next_state"], next_state[~terminated], np.flatnonzero(~terminated))
    step, reward = cells.numbers(columns["step"]), cells.numbers(columns["reward"])
    order = np.lexsort((step, episode))
    log = Log(
        episode[order],
        _steps(columns, order, episode[order], step[order]),
        state[order],
        action[order],
        reward[order],
        next_state[order],
        terminated[order],
        states,
        actions,
    )
    _check_endings(columns, order, log, truncated[order])
    for i in np.flatnonzero(~log.last[:-1] & (log.next_state[:-1] != log.state[1:])):
        following = (
            f"row {columns['state'].rows[order[i + 1]]}, has state {columns['state'].quoted(order[i + 1])}"
        )
        cause = f"{columns['next_state'].quoted(order[i])} contradicts the next step, which, in {following}"
        raise columns["next_state"].error(order[i], cause)
    return log


def _check_present(column: Column, codes: NDArray[np.intp], among: NDArray[np.intp] | None = None) -> None:
    for place in np.flatnonzero(codes == cells.ABSENT):
        cell = place if among is None else among[place]
        empty = not column.texts[column.codes[cell]]
        raise column.error(
            cell, "the cell is empty" if empty else f"{column.quoted(cell)} is a missing value"
        )


def _steps(
    columns: dict[str, Column], order: NDArray[np.intp], episode: NDArray[np.intp], step: NDArray[Any]
) -> NDArray[np.intp]:
    """Count the sorted steps from 0, and refuse an episode with a gap or a repeat."""
    column = columns["step"]
    for i in np.flatnonzero((step < 0) | (step != np.floor(step))):
        raise column.error(order[i], f"{column.quoted(order[i])} is not a whole number of at least 0")
    counted = np.arange(len(step)) - np.searchsorted(episode, episode)
    first = 0 if step.min() == 0 else 1
    for i in np.flatnonzero(step != counted + first):
        name = f"episode {columns['episode'].quoted(order[i])}"
        if counted[i] == 0:
            rule = "others start at 0" if first == 0 else "steps start at 0 or 1"
            cause = f"{name} starts at step {step[i]:.0f}, but {rule}"
        elif step[i] == step[i - 1]:
            cause = f"{name} has step {step[i]:.0f} twice, here and in row {column.rows[order[i - 1]]}"
        else:
            cause = f"{name} jumps from step {step[i - 1]:.0f} to step {step[i]:.0f}"
        raise column.error(order[i], cause)
    return counted


def _check_endings(
    columns: dict[str, Column], order: NDArray[np.intp], log: Log, truncated: NDArray[np.bool_]
) -> None:
    episode = columns["episode"]
    for name, flagged in zip(OPTIONAL, (log.terminated, truncated), strict=True):
        for i in np.flatnonzero(flagged & ~log.last):
            cause = f"episode {episode.quoted(order[i])} is {name} here, but goes on"
            raise columns[name].error(order[i], f"{cause} in row {episode.rows[order[i + 1]]}")
    if "terminated" not in columns:
        for i in np.flatnonzero(log.last & (log.step < log.longest - 1) & ~truncated):
            raise columns["step"].error(
                order[i],
                f"episode {episode.quoted(order[i])} stops after {log.step[i] + 1} of {log.longest} steps; "
                "add a column named terminated, true where an episode ended and false where it was cut off",
            )
