"""Typed YAML documents."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml
from msgspec import inspect

from polcam.errors import PolcamError, reading
from polcam.files.atomic import write_bytes

Document = TypeVar("Document")
MAX_BYTES = 4 << 20
_BOOLEANS = {"yes": True, "on": True, "no": False, "off": False}
_shape_of: Callable[[Any], inspect.Type] = functools.cache(inspect.type_info)


def read_document(path: Path, kind: type[Document], name: str) -> Document:
    """Read a document of a msgspec type; `name` is what messages call it."""
    with reading(path), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise PolcamError(path, f"is over {MAX_BYTES >> 20} MB", f"Give a {name} in YAML")
    try:
        # The base loader keeps every value as text and the type decides, where PyYAML's guesses
        # would read 1e-3 as text, 01234567 as octal and `no` as false.
        values = _respelt(yaml.load(data, yaml.BaseLoader), _shape_of(kind))
        return msgspec.convert(values, kind, strict=False)
    except PolcamError as error:
        raise PolcamError(f"{path}: {error.subject}", error.cause, error.remedy) from error
    except (yaml.YAMLError, msgspec.ValidationError, RecursionError) as error:
        cause = f"is not a valid {name}: {' '.join(str(error).split())}"
        raise PolcamError(
            path, cause, "Correct it, or upgrade polcam if a newer one wrote it"
        ) from error


def _respelt(value: object, shape: inspect.Type) -> object:
    """Keys and fixed words in the type's own letter case, and keys with no value dropped."""
    if isinstance(shape, inspect.UnionType):
        shape = next(each for each in shape.types if not isinstance(each, inspect.NoneType))
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.name.casefold(): field for field in shape.fields}
        found = {}
        for key, item in value.items():
            field = fields.get(key.casefold())
            if field is None or field.name in found or (field.name != key and field.name in value):
                found[key] = item  # to be refused by name
            elif item not in ("", "~", "null"):
                found[field.name] = _respelt(item, field.type)
        return found
    if isinstance(shape, inspect.VarTupleType) and isinstance(value, list):
        if isinstance(shape.item_type, inspect.StructType):
            return [_respelt(item, shape.item_type) for item in value]
    elif isinstance(value, str):
        words = shape.values if isinstance(shape, inspect.LiteralType) else ()
        known = (
            _BOOLEANS
            if isinstance(shape, inspect.BoolType)
            else {str(w).casefold(): w for w in words}
        )
        return known.get(value.casefold(), value)
    return value


class _Dumper(yaml.SafeDumper):
    """Writes a list of numbers on one line, and a value that recurs in full each time."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def sequence(self, items: Sequence[object]) -> yaml.Node:
        numbers = all(isinstance(item, int | float) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, numbers)


_Dumper.add_representer(tuple, _Dumper.sequence)


def write_document(path: Path, document: msgspec.Struct) -> None:
    text = yaml.dump(
        msgspec.to_builtins(document), None, _Dumper, sort_keys=False, allow_unicode=True
    )
    write_bytes(path, text.encode())
