"""A kernel: device source, with the page line that it came from."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import Source, digest
from tiledoc.model.variants import Variant


class Library(NamedTuple):
    """Other people's headers, from ``tiledoc_libraries``. A record has one digest of them all."""

    name: str
    folders: tuple[Path, ...]


class Kernel(NamedTuple):
    name: str
    #: Its name in `tiledoc.languages`.
    language: str
    source: Source
    targets: tuple[str, ...]
    #: Where its directive is.
    location: Location
    #: The folders that are searched for includes and imports: the page's folder, and then
    #: ``tiledoc_kernel_path``.
    folders: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()
    instantiate: tuple[str, ...] = ()
    #: The listings asked for with ``:show:``.
    show: tuple[str, ...] = ()
    #: The text that the error must contain, if the kernel has ``:expect: compile-error``.
    expected_error: str | None = None
    #: The options that its language adds to the directive, such as ``compiler``, sorted by name.
    settings: tuple[tuple[str, str], ...] = ()
    libraries: tuple[Library, ...] = ()
    #: The names given with ``:continues:``.
    continues: tuple[str, ...] = ()
    #: Every kernel that it builds on, in the order in which they are read. Resolving fills it in.
    earlier: tuple[Kernel, ...] = ()
    #: If resolving made it for a run with ``:vary:``, these are the values that it depends on.
    variant: Variant | None = None
    #: Whether another kernel builds on it, so that it may hold nothing but helpers.
    is_continued: bool = False
    #: Whether it is a whole script or notebook, which the run of the same name executes.
    is_script: bool = False
    #: With ``:object:``, the folder that holds its package on this machine.
    package_root: str = ""

    @property
    def package(self) -> str:
        """The top-level package that its ``:object:`` is in, or ""."""
        return re.split("[.:]", self.setting("object"))[0]

    def setting(self, name: str) -> str:
        """Return the value of one of its language's options, or "" if it was not given."""
        return dict(self.settings).get(name, "")

    @property
    def digest(self) -> str:
        """A hash of what the compiler sees.

        The kernel's position and display options are left out.
        """
        return digest(
            self.language,
            self.source.canonical,
            " ".join(sorted(self.targets)),
            "\n".join(self.options),
            "\n".join(self.instantiate),
            *(f"{name}={value}" for name, value in self.settings),
            *(block.digest for block in self.earlier),
        )


def split_outside_brackets(text: str, separators: str) -> list[str]:
    """Split C++ such as ``f<float, 4>, f<int, 2>`` between its items, not within them."""
    parts, depth = [""], 0
    for char in text:
        depth += (char in "<([{") - (char in ">)]}")
        if depth == 0 and char in separators:
            parts.append("")
        else:
            parts[-1] += char
    return [" ".join(part.split()) for part in parts if part.strip()]


def split_instances(option: str) -> tuple[str, ...]:
    """Split the templates in ``:instantiate:`` at commas, semicolons or line breaks."""
    instances = split_outside_brackets(re.sub(r">\s+(?=[\w:]+\s*<)", ">;", option), ",;\n")
    if not instances:
        raise InputError("needs a template with its arguments, such as scale<float, 4>")
    return tuple(instances)


def answers_to(entry: str, name: str) -> bool:
    """Whether a diagram may call an entry this. A template's bare name covers all its instances."""
    own = "".join(entry.split())
    return "".join(name.split()) in (own, own.partition("<")[0], own.removesuffix("_kernel"))
