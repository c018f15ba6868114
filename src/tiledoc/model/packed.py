"""Bulky parts of a record, stored as one line of text: JSON, deflated, in base64."""

from __future__ import annotations

import base64
import zlib
from typing import TypeVar

from tiledoc.model.diagnostics import InputError

T = TypeVar("T")


def pack(value: object) -> str:
    from msgspec.json import encode

    return base64.b64encode(zlib.compress(encode(value), 9)).decode()


def unpack(text: str, kind: type[T]) -> T:
    from msgspec import DecodeError
    from msgspec.json import decode

    try:
        return decode(zlib.decompress(base64.b64decode(text)), type=kind)
    except (DecodeError, zlib.error, ValueError) as error:
        raise InputError(f"its record is damaged ({error}); delete it and build on a GPU") from None
