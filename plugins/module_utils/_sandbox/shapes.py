"""Holding a request to its shape: a type's name, a list of one shape, or a mapping in which "*" is any key."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

_TYPES: dict[str, tuple[type, ...]] = {"str": (str,), "int": (int,), "bool": (bool,), "float": (int, float)}


def misfits(value: Any, shape: Any, where: str) -> Iterator[str]:
    if value is None or shape == "any":
        return
    if isinstance(shape, str):
        if type(value) not in _TYPES[shape]:
            yield f"{where} must be of type {shape}"
    elif type(value) is not type(shape):
        yield f"{where} must be of type {type(shape).__name__}"
    elif isinstance(shape, list):
        for index, item in enumerate(value):
            yield from misfits(item, shape[0], f"{where}[{index}]")
    else:
        for key, item in value.items():
            inner = shape.get(key, shape.get("*"))
            yield from (
                [f"{where}.{key} is not a known field"] if inner is None else misfits(item, inner, f"{where}.{key}")
            )
