"""The folder that receives the book. A list of the files written there lets a rebuild touch no others."""

import json
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from numerics.atomic import write_text
from numerics.errors import InputError
from verification.stored import load_json

HTML, PDF, MANIFEST = "html", "vapvi.pdf", ".vapvi-book.json"


def check(folder: Path, pdf: bool) -> None:
    """Refuse, before any work, a folder that cannot be written or that holds something else in our place."""
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        TemporaryDirectory(dir=existing, prefix=".vapvi-").cleanup()
    except OSError as error:
        raise InputError(f"cannot write the book to {folder}: {error.strerror}") from error
    ours, pages = _manifest(folder), folder / HTML
    if pages.exists() and not ours and (not pages.is_dir() or any(pages.iterdir())):
        raise _in_the_way(pages)
    _check_free(folder, [PDF] * pdf, ours)


def install(made: Path, folder: Path) -> None:
    """Put the files of `made` in place of those from the last build. An earlier PDF stays if none is made."""
    new = sorted(path.relative_to(made).as_posix() for path in made.rglob("*") if path.is_file())
    old = _manifest(folder)
    _check_free(folder, new, old)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # Everything is copied first, so that a full disk leaves the last book as it was.
        with TemporaryDirectory(dir=folder, prefix=".vapvi-") as scratch:
            shutil.copytree(made, Path(scratch, "new"))
            write_text(folder / MANIFEST, json.dumps(sorted({*old, *new})))
            for name in new:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, "new", name).replace(folder / name)
        for name in old - {*new, PDF}:
            (folder / name).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / name).parent.rmdir()
    except OSError as error:
        raise InputError(f"cannot write the book to {folder}: {error.strerror or error}") from error
    write_text(folder / MANIFEST, json.dumps(sorted({*new, *(old & {PDF})}), indent=0))


def _manifest(folder: Path) -> set[str]:
    if not (folder / MANIFEST).exists():
        return set()
    names = load_json(folder / MANIFEST, list[str], "a list of the book's files")
    return {name for name in names if name == PDF or (name.startswith(f"{HTML}/") and ".." not in name)}


def _check_free(folder: Path, names: Iterable[str], ours: set[str]) -> None:
    for name in names:
        if name not in ours and (folder / name).exists():
            raise _in_the_way(folder / name)


def _in_the_way(path: Path) -> InputError:
    return InputError(f"{path} was not written by vapvi book: move it, or choose another folder with -o")
