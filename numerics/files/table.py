"""A CSV file, a Parquet file or a data frame as named columns of text, with the row of every cell."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from numerics.errors import InputError
from numerics.log import MAX_ROWS

MAX_BYTES = 2**30
HEADER_LINES = 50
SEPARATORS = ",;\t|"
PARQUET_SUFFIXES = (".parquet", ".pq")

Place: TypeAlias = int | np.intp


@dataclass(frozen=True)
class Column:
    """Cell i holds `texts[codes[i]]` and is in row `rows[i]`. Texts are listed as they first appear."""

    name: str
    texts: list[str]
    codes: NDArray[np.intp]
    rows: NDArray[np.intp]
    decimal_comma_possible: bool

    def error(self, cell: Place, cause: str) -> InputError:
        return InputError(f"row {self.rows[cell]}, column {self.name}: {cause}")

    def first(self, code: Place) -> int:
        """The first cell that holds `texts[code]`."""
        return int(np.argmax(self.codes == code))

    def quoted(self, cell: Place) -> str:
        return quote(self.texts[self.codes[cell]])


def quote(text: object) -> str:
    """A user's text, shortened and with control characters escaped, for a message."""
    text = str(text)
    return repr(text if len(text) <= 30 else text[:29] + "…")


def read_table(path: Path, required: Sequence[str], optional: Sequence[str]) -> dict[str, Column]:
    """Read the named columns. Rows of a CSV file are numbered as a spreadsheet numbers them."""
    try:
        if not path.is_file():
            raise InputError("it is not a regular file" if path.exists() else "there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"the file is over the limit of {MAX_BYTES >> 30} GiB")
        if path.suffix.lower() in PARQUET_SUFFIXES:
            return _read_parquet(path, required, optional)
        return _read_csv(path.read_text(encoding="utf-8-sig"), required, optional)
    except UnicodeDecodeError as error:
        raise InputError("this is not UTF-8 text; save it as CSV in UTF-8, or as .parquet") from error
    except (OSError, pa.ArrowException, csv.Error) as error:
        raise InputError(f"cannot read it: {str(error).splitlines()[0]}") from error


def columns_of(table: pa.Table, required: Sequence[str], optional: Sequence[str]) -> dict[str, Column]:
    """The named columns of a typed table, whose rows are numbered from 1."""
    places = _places(table.column_names, required, optional)
    return _columns(table, places, np.arange(1, len(table) + 1), decimal_comma_possible=False)


def _read_parquet(path: Path, required: Sequence[str], optional: Sequence[str]) -> dict[str, Column]:
    with pyarrow.parquet.ParquetFile(path) as file:
        _check_length(file.metadata.num_rows)
        names = file.schema_arrow.names
        wanted = [names[place] for place in _places(names, required, optional).values()]
        return columns_of(file.read(wanted), required, optional)


def _read_csv(text: str, required: Sequence[str], optional: Sequence[str]) -> dict[str, Column]:
    _check_length(text.count("\n"))
    header_row, separator, names, start = _header(text, required)
    try:
        places = _places(names, required, optional)
    except InputError as error:
        raise InputError(f"row {header_row}: {error}") from None
    blank: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def sort_out(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(separator + ' \t"'):
            ragged.append(row)
            return "error"
        blank.append(row.number - 1)
        return "skip"

    numbered = [str(place) for place in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer((text[start:] + "\n").encode()),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=numbered),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=sort_out,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(numbered, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        raise InputError(
            f"row {header_row + ragged[0].number} does not have the {len(names)} cells "
            f"of the header in row {header_row}, but {ragged[0].actual_columns}"
        ) from None
    rows = header_row + 1 + np.delete(np.arange(len(table) + len(blank)), blank)
    return _columns(table, places, rows, decimal_comma_possible=separator != ",")


def _header(text: str, required: Sequence[str]) -> tuple[int, str, list[str], int]:
    """The line that names most of the columns: its row, its separator, its cells, and where it ends."""
    wanted = {_plain(name) for name in required}
    candidates = [
        (row, separator, next(csv.reader([line[0]], delimiter=separator, skipinitialspace=True)), line.end())
        for row, line in enumerate(islice(re.finditer(r".*\n?", text), HEADER_LINES), 1)
        for separator in SEPARATORS
    ]
    found = [len(wanted & set(map(_plain, names))) for _, _, names, _ in candidates]
    if max(found) == 0:
        raise InputError(f"found no header that names the columns {', '.join(required)}")
    return candidates[int(np.argmax(found))]


def _plain(name: str) -> str:
    """`Next State`, `next-state` and `nextState` all name the column next_state."""
    return re.sub(r"[\s_.#\ufeff-]", "", name).casefold()


def _places(names: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> dict[str, int]:
    places = {}
    for name in (*required, *optional):
        matches = [place for place, given in enumerate(names) if _plain(given) == _plain(name)]
        if len(matches) > 1:
            raise InputError(f"columns {matches[0] + 1} and {matches[1] + 1} are both named {name}")
        if matches:
            places[name] = matches[0]
    if missing := [name for name in required if name not in places]:
        given = ", ".join(map(quote, names[:12]))
        raise InputError(f"there is no column named {' or '.join(missing)}; the columns are {given}")
    return places


def _check_length(rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{rows:,} rows are over the limit of {MAX_ROWS:,}")


def _columns(
    table: pa.Table, places: dict[str, int], rows: NDArray[np.intp], *, decimal_comma_possible: bool
) -> dict[str, Column]:
    """Turn every cell into trimmed text, and drop the rows in which all are empty."""
    cells = {}
    filled = np.zeros(len(table), dtype=bool)
    for name, place in places.items():
        try:
            text = table.column(place).cast(pa.large_string())
        except pa.ArrowException:
            kind = table.column(place).type
            raise InputError(f"column {name} holds {kind}, where numbers or text are needed") from None
        cells[name] = pc.utf8_trim_whitespace(text.fill_null(""))
        filled |= pc.not_equal(cells[name], "").to_numpy()
    if not filled.any():
        raise InputError("there are no rows of data")
    columns = {}
    for name, text in cells.items():
        coded = text.filter(filled).combine_chunks().dictionary_encode()
        codes = coded.indices.to_numpy().astype(np.intp)
        columns[name] = Column(
            name, coded.dictionary.to_pylist(), codes, rows[filled], decimal_comma_possible
        )
    return columns
