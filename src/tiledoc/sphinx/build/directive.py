"""What tiledoc's directives share: true line numbers, and problems that every build reports."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from docutils.nodes import Node
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective

from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.source import Source
from tiledoc.sphinx.build.exclusion import note_block
from tiledoc.sphinx.build.store import collect, on_page, root_of
from tiledoc.sphinx.build.watching import find_and_watch

#: Text that is not written in its page, such as a header's comment, states its folders under this
#: key of the current document.
OWN_FOLDERS = "tiledoc_own_folders"


def flag(value: str) -> bool:
    """Parse an option that needs no value. MyST's YAML form spells it ``true`` or ``false``."""
    if value.lower() not in ("", "true", "yes", "false", "no"):
        raise InputError(f'takes no value, but has "{value}"')
    return value.lower() not in ("false", "no")


def text(value: str) -> str:
    if not value:
        raise InputError("needs a value")
    return value


@cache
def _folders(own: tuple[Path, ...], root: Path, more: tuple[str, ...]) -> tuple[Path, ...]:
    """Return one shared tuple of folders, so that later builds unpickle it only once."""
    paths = (*own, *(root / folder for folder in more))
    return tuple(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))


def search_path(env: BuildEnvironment, own: tuple[Path, ...], setting: str) -> tuple[Path, ...]:
    return _folders(own, root_of(env), tuple(env.config[setting]))


class _AnyOption(dict[str, Callable[[str], Any]]):
    """Accepts every option, as docutils would warn of a bad one in the first build only."""

    def __bool__(self) -> bool:
        return True

    def __missing__(self, name: str) -> Callable[[str], Any]:
        return lambda value: (value or "").strip()


class Directive(SphinxDirective):
    option_spec = _AnyOption()
    has_content = True
    optional_arguments = 1
    final_argument_whitespace = True
    #: Each option's parser, which raises `InputError` or `ValueError`.
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {}

    def parsers(self) -> Mapping[str, Callable[[str], Any]]:
        """Return `options_known`, with any options that depend on the directive's argument."""
        return self.options_known

    def build(self) -> list[Node]:
        raise NotImplementedError

    def run(self) -> list[Node]:
        self._parse_options()
        before = len(on_page(self.env, object))
        try:
            made = self.build()
        except InputError as error:
            self.problem(str(error), error.location)
            # The cause may be a file that does not exist yet, which Sphinx cannot watch.
            self.env.note_reread()
            made = self.fallback()
        note_block(self.env, made, on_page(self.env, object)[before:])
        return made

    def fallback(self) -> list[Node]:
        """Return what the page shows in place of a directive that cannot be built."""
        return []

    def problem(self, message: str, location: Location | None = None) -> None:
        collect(self.env, Diagnostic(location or self.location, "directive", message))

    @property
    def argument(self) -> str:
        return self.arguments[0].strip() if self.arguments else ""

    @cached_property
    def location(self) -> Location:
        path, line = self._reported
        return Location(path, line + self._drift)

    def body(self) -> Source:
        path, _ = self._reported
        return Source.clean("\n".join(self.content), path, self._body_line + self._drift)

    def folders(self, setting: str) -> tuple[Path, ...]:
        """Return the folders to search: the page's folder, and then those of a path setting."""
        page = Path(self.env.doc2path(self.env.docname)).parent
        own = self.env.current_document.get(OWN_FOLDERS) or (page,)
        return search_path(self.env, own, setting)

    def source(self, folders: tuple[Path, ...]) -> Source:
        """Return the directive's code: its body, or the file that ``:file:`` names."""
        body = self.body()
        if "file" not in self.options:
            if not body.text:
                raise InputError(f"{self.name} needs code: a body after a blank line, or :file:")
            return body
        if body.text:
            raise InputError(f"{self.name} has both a body and :file:; keep one")
        path = find_and_watch(self.env, self.options["file"], folders)
        return Source.read(path)

    def _parse_options(self) -> None:
        given, self.options = self.options, {}
        parsers = self.parsers()
        for written, value in given.items():
            name = written.lower()
            try:
                if name not in parsers:
                    known = f"; the options are {', '.join(parsers) or 'none'}"
                    raise InputError(f"is unknown{suggest(name, parsers) or known}")
                self.options[name] = parsers[name](value)
            except (InputError, ValueError) as error:
                self.problem(f":{written}: of {self.name}: {error}", self.option_at(written))

    def option_at(self, name: str) -> Location:
        path, line = self.location
        for offset, written in enumerate(self._file_lines[line : line + 40], 1):
            if written.lower().lstrip(":").startswith(f"{name.lower()}:"):
                return Location(path, line + offset)
        return self.location

    @cached_property
    def _reported(self) -> Location:
        path, line = self.get_source_info()
        return Location(os.path.normpath(Path(path or "").absolute()), line or 1)

    @cached_property
    def _body_line(self) -> int:
        if self.content and not type(self.state).__module__.startswith("myst_parser"):
            return self.content.items[0][1] + 1
        return self._reported.line + self.content_offset + 1

    @cached_property
    def _file_lines(self) -> list[str]:
        try:
            data = Path(self._reported.path).read_text(self.config.source_encoding, "replace")
        except OSError:  # Generated text, such as a docstring, has no file.
            return []
        return [" ".join(line.split()) for line in data.split("\n")]

    @cached_property
    def _drift(self) -> int:
        """Measure how far the parser's line numbers are off, as after a partial include."""
        wanted = [" ".join(line.split()) for line in self.content]
        lines, guess = self._file_lines, self._body_line - 1
        if not wanted or lines[guess : guess + len(wanted)] == wanted:
            return 0
        starts = [i for i in range(len(lines)) if lines[i : i + len(wanted)] == wanted]
        return min((start - guess for start in starts), key=lambda d: (d < -2, abs(d)), default=0)
