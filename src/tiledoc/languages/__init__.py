"""The languages in which a kernel can be written, by name.

A language is one `Language` object, found through the entry-point group ``tiledoc.languages``.
The built-in ones are registered there too. They are also the folders of this package, and are
found that way first: a checkout on ``PYTHONPATH`` has no entry points, and reading those would
slow every build.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tiledoc.languages.interface import Language
from tiledoc.model.diagnostics import InputError, suggest

__all__ = ["DEFAULT", "GROUP", "Language", "for_file", "get", "names"]

GROUP = "tiledoc.languages"
#: The language that is assumed for a file with an unknown ending, such as a header.
DEFAULT = "cuda"


@cache
def _built_in() -> dict[str, str]:
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/__init__.py"))
    return {name: f"{__name__}.{name}:LANGUAGE" for name in folders}


@cache
def _plugged_in() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name.lower(): point.value for point in entry_points(group=GROUP)}


def names() -> Iterator[str]:
    """Return the name of every language, the built-in ones first."""
    yield from _built_in()
    yield from sorted(_plugged_in().keys() - _built_in().keys())


@cache
def get(name: str) -> Language:
    """Return a language by name. Raise `InputError` if there is none, or it cannot be used."""
    target = _built_in().get(name) or _plugged_in().get(name)
    if not target:
        *others, last = names()
        known = f"{', '.join(others)} or {last}"
        raise InputError(f'a kernel\'s language is {known}, not "{name}"{suggest(name, names())}')
    try:
        language = pkgutil.resolve_name(target)
    except Exception as error:
        raise InputError(f"the language {name} cannot be loaded from {target}: {error}") from None
    if not isinstance(language, Language):
        raise InputError(f"the language {name} is not usable: {target} must be a Language object")
    return language


def for_file(path: Path) -> str | None:
    """Return the language of a file that no directive describes, judged by its ending."""
    return next((name for name in names() if path.suffix.lower() in get(name).suffixes), None)
