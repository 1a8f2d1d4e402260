"""What the text of a column means: numbers, yes or no, or labels. Whatever is ambiguous is refused."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.files.arrays import LARGEST_NUMBER
from numerics.files.table import Column, quote

ABSENT = -1

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_PADDED = re.compile(r"0\d")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_YES = {"1", "1.0", "1,0", "true", "t", "yes", "y"}
_NO = {"0", "0.0", "0,0", "false", "f", "no", "n"}
_NEVER_LABELS = {"", "nan", "<na>", "#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!"}
# Among words these are fair labels ("none" for no treatment). Among numbers they mark a missing value.
_NO_NUMBER = {"na", "n/a", "null", "none", "nil", "missing", "inf", "-inf", "-", "–", "—", ".", "?", "\\n"}


def numbers(column: Column) -> NDArray[np.float64]:
    """The finite number in each cell. Where commas do not separate cells, they may mark decimals."""
    texts = [text.replace("−", "-") for text in column.texts]
    if column.decimal_comma_possible:
        _check_decimal_mark(column)
        texts = [text.replace(",", ".") for text in texts]
    values = np.array([float(text) if _NUMBER.fullmatch(text) else math.nan for text in texts])
    for code in np.flatnonzero(~(abs(values) <= LARGEST_NUMBER)):
        if not texts[code]:
            raise column.error(column.first(code), "the cell is empty")
        cause = f"is over the limit of {LARGEST_NUMBER:g}"
        if np.isnan(values[code]):
            hint = " written plainly, as -1234.5 is" if re.search(r"\d", texts[code]) else ""
            cause = f"is not a number{hint}"
        raise column.error(column.first(code), f"{quote(column.texts[code])} {cause}")
    return values[column.codes]


def _check_decimal_mark(column: Column) -> None:
    marked = [
        code
        for code, text in enumerate(column.texts)
        if ("," in text or "." in text) and _NUMBER.fullmatch(text.replace(",", ".").replace("−", "-"))
    ]
    if not marked:
        return
    first = column.texts[marked[0]]
    for code in marked:
        if ("," in column.texts[code]) != ("," in first):
            cause = f"{quote(column.texts[code])} and {quote(first)} have different decimal marks"
            raise column.error(column.first(code), cause)
    if all(_GROUPED.fullmatch(column.texts[code].replace("−", "-")) for code in marked):
        cause = f"the mark in {quote(first)} may be for decimals or for thousands"
        raise column.error(column.first(marked[0]), f"{cause}; write {first}0, or leave the mark out")


def flags(column: Column) -> NDArray[np.bool_]:
    """Yes or no in each cell. An empty cell means no only if no other cell spells that out."""
    words = [text.casefold() for text in column.texts]
    known = _YES | _NO if _NO.intersection(words) else _YES | {""}
    for code, word in enumerate(words):
        if word not in known:
            cause = f"{quote(column.texts[code])} is neither true nor false" if word else "the cell is empty"
            raise column.error(column.first(code), cause)
    return np.array([word in _YES for word in words])[column.codes]


def labels(columns: Sequence[Column]) -> tuple[NDArray[Any], list[NDArray[np.intp]]]:
    """The sorted labels that the columns share, and each cell's index among them, or ABSENT.

    Labels are integers if all of them are whole numbers without leading zeros, and text otherwise.
    """
    columns = [_tidy(column) for column in columns]
    texts = {text for column in columns for text in column.texts if text.casefold() not in _NEVER_LABELS}
    values = {text: _value(text) for text in texts}
    words = {text for text in texts if values[text] is None}
    if words != texts and all(word.casefold() in _NO_NUMBER for word in words):
        texts -= words
    meanings = {text: _folded(text) if values[text] is None else values[text] for text in texts}
    label = {text: _label(text, values[text]) for text in texts}
    _check_spellings(columns, meanings, label)
    if all(isinstance(name, int) for name in label.values()):
        ordered = sorted(set(label.values()))
    else:
        label = {text: str(name) for text, name in label.items()}
        ordered = sorted(set(label.values()), key=_natural)
    index = {name: place for place, name in enumerate(ordered)}
    coded = [
        np.array([index[label[text]] if text in label else ABSENT for text in column.texts])[column.codes]
        for column in columns
    ]
    return np.array(ordered), coded


def _tidy(column: Column) -> Column:
    """Labels that look alike are alike, whichever kind of space or accent they were typed with."""
    for code, text in enumerate(column.texts):
        if _INVISIBLE.search(text):
            raise column.error(column.first(code), f"{quote(text)} holds an invisible character")
    return replace(column, texts=[" ".join(unicodedata.normalize("NFC", t).split()) for t in column.texts])


def _folded(text: str) -> str:
    """What is left of a label without its letter case, its letter forms and a full stop."""
    return unicodedata.normalize("NFKC", text).casefold().rstrip(".")


def _value(text: str) -> Decimal | None:
    text = re.sub(",(0{1,2})$", r".\1", text) if "," in text else text
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def _label(text: str, value: Decimal | None) -> int | str:
    """1.0 is the label 1, as data frames write it; 01 is a code, and 1.000 may be a thousand."""
    if value is None or _PADDED.match(text) or _GROUPED.fullmatch(text):
        return text
    return int(value) if abs(value) < 2**63 and value == int(value) else text


def _check_spellings(
    columns: Sequence[Column], meanings: dict[str, Any], label: dict[str, int | str]
) -> None:
    """Refuse two labels that may be one: 01 and 1, or Left and left."""
    seen: dict[object, tuple[Column, int]] = {}
    for column in columns:
        for code, text in enumerate(column.texts):
            if text not in meanings:
                continue
            other, earlier = seen.setdefault(meanings[text], (column, code))
            if label[other.texts[earlier]] != label[text]:
                where = f"row {other.rows[other.first(earlier)]}, column {other.name}"
                cause = f"{quote(text)} may or may not be the {quote(other.texts[earlier])} of {where}"
                raise column.error(column.first(code), f"{cause}; spell them alike, or rename one")


def _natural(label: int | str) -> tuple[list[str], str]:
    """Sort s2 before s10, so that naming the states does not reorder them."""
    parts = re.split("([0-9]+)", str(label).casefold())
    return [part.zfill(30) if place % 2 else part for place, part in enumerate(parts)], str(label)
