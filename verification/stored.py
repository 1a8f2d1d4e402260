"""Read a JSON file into dataclasses, or say what is wrong with it."""

import json
from pathlib import Path
from typing import TypeVar

from numerics.errors import InputError

T = TypeVar("T")
LARGEST_MEGABYTES = 50


def load_json(path: Path | str, kind: type[T], what: str) -> T:
    from pydantic import TypeAdapter, ValidationError

    try:
        if Path(path).stat().st_size > LARGEST_MEGABYTES * 10**6:
            raise InputError(f"{path} is larger than {LARGEST_MEGABYTES} MB, the limit for {what}")
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        return TypeAdapter(kind).validate_python(json.loads(content))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the top level"
        raise InputError(f"{path} is not {what}: at {where}: {first['msg']}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
