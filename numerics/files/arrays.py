"""Numeric arrays from .npy and .npz files. Nothing is unpickled, and sizes are checked before reading."""

import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numerics.errors import InputError

LARGEST_NUMBER = 1e100
MAX_BYTES = 2**31
MAX_ENTRIES = MAX_BYTES // 8
# MemoryError is how numpy reports a header that promises far more than the file holds.
_DAMAGE = (
    ValueError,
    EOFError,
    MemoryError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
)


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def read_npz(path: Path | str) -> dict[str, NDArray[Any]]:
    with _reading(Path(path), ".npz"), zipfile.ZipFile(path) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        arrays = {}
        for member in archive.namelist():
            with archive.open(member) as file:
                arrays[member.removesuffix(".npy")] = np.lib.format.read_array(file, allow_pickle=False)
        return arrays


def read_features(path: Path | str) -> NDArray[np.float64]:
    """Features [S, A, d] from a .npy file."""
    with naming(path):
        with _reading(Path(path), ".npy"), Path(path).open("rb") as file:
            _check_size(Path(path).stat().st_size)
            array = np.lib.format.read_array(file, allow_pickle=False)
        return feature_table(array)


def feature_table(array: NDArray[Any]) -> NDArray[np.float64]:
    if array.ndim != 3 or not array.size:
        raise InputError(f"features need the shape [S, A, d], not {list(array.shape)}")
    return finite("features", array)


def finite(name: str, array: NDArray[Any]) -> NDArray[np.float64]:
    """The array in float64, if every entry is a real number of a sane size."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.size > MAX_ENTRIES:
        raise InputError(f"{name} has {array.size:,} entries, over the limit of {MAX_ENTRIES:,}")
    array = array.astype(np.float64, copy=False)
    sane = (array >= -LARGEST_NUMBER) & (array <= LARGEST_NUMBER)
    if not sane.all():
        place = first_place(~sane)
        limit = f", over the limit of {LARGEST_NUMBER:g}" if np.isfinite(array[place]) else ""
        raise InputError(f"{entry(name, place)} is {array[place]:g}{limit}")
    return array


def first_place(mask: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(np.argmax(mask), mask.shape)))


def entry(name: str, place: tuple[int, ...]) -> str:
    return f"{name}{list(place)}" if place else name


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"its arrays take {size / 2**30:.1f} GiB, over the limit of {MAX_BYTES >> 30} GiB")


@contextmanager
def _reading(path: Path, kind: str) -> Iterator[None]:
    try:
        if not path.is_file():
            raise InputError("it is not a regular file" if path.exists() else "there is no such file")
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror or error}") from error
    except _DAMAGE as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "it holds Python objects, which are never unpickled; save plain arrays"
            ) from error
        raise InputError(f"it is damaged, or is not a {kind} file") from error
