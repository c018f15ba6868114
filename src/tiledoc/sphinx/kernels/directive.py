"""The ``kernel`` directive, and ``tiledoc_libraries``, which gives it other people's headers."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError

from tiledoc import languages
from tiledoc.languages import Language
from tiledoc.languages.python import Python, objects
from tiledoc.listings.selection import by_number, by_text
from tiledoc.model.arch import parse_targets
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.kernel import Kernel, Library, split_instances
from tiledoc.model.run import Expectation
from tiledoc.model.source import Source, check_name, digest
from tiledoc.sphinx.build.directive import Directive, flag, text
from tiledoc.sphinx.build.domain import register
from tiledoc.sphinx.build.store import collect, root_of
from tiledoc.sphinx.build.watching import watch
from tiledoc.sphinx.figures.directive import dataflow_figure
from tiledoc.sphinx.kernels.code import captioned, code_block

#: Any kernel may ask for these listings. It gets the ones that its language generates.
_LISTINGS = ("cuda", "ptx", "sass")
_DATAFLOW = "dataflow"
_NOT_WITH_OBJECT = "file continues lines start-at start-after end-at end-before signature".split()
_EXPECTED = 'tiledoc_libraries maps names to folders, as in {"cutlass": ["../cutlass/include"]}'


def _expected_error(value: str) -> str:
    expectation = Expectation.parse(value)
    if expectation.kind != "compile-error":
        raise InputError("a kernel can expect only compile-error; put this on its kernel-run")
    return expectation.text


def names_in(words: str) -> tuple[str, ...]:
    """Parse names that are separated by spaces or commas, dropping repeats."""
    return tuple(dict.fromkeys(map(check_name, words.replace(",", " ").split())))


class CodeDirective(Directive):
    """A directive whose body is code. The page keeps that code even if the rest is wrong."""

    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {
        "name": check_name,
        "continues": lambda value: names_in(text(value)),
        "hide-code": flag,
        **dict.fromkeys(("file", "lines", "start-at", "start-after", "end-at", "end-before"), text),
    }

    def fallback(self) -> list[nodes.Node]:
        code = self.body().text
        return [nodes.literal_block(code, code, language="text")] if code else []

    def selected(self, whole: Source) -> Source:
        """Return the part of the code that the options select."""
        lines, option = whole.lines, self.options.get
        first, last = 1, len(lines)
        if spec := option("lines"):
            # These count in the file as an editor shows it, before blank lines were dropped.
            skipped = whole.first_line - 1 if "file" in self.options else 0
            chosen = by_number(spec, last + skipped)
            if len(chosen) != chosen[-1] - chosen[0] + 1:
                raise InputError(":lines: takes one range; :show-lines: can show several")
            first, last = max(chosen[0] - skipped, 1), max(chosen[-1] - skipped, 0)
        if start := option("start-at") or option("start-after"):
            first = by_text(lines, start, first) + (not option("start-at"))
        if end := option("end-at") or option("end-before"):
            last = by_text(lines, end, first) - (not option("end-at"))
        part = Source.clean("\n".join(lines[first - 1 : last]), *whole.at(first))
        if not part.text:
            raise InputError(f"the selected part of the {self.name} is empty")
        return part


class KernelDirective(CodeDirective):
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {
        **CodeDirective.options_known,
        "arch": parse_targets,
        "options": lambda value: tuple(shlex.split(value)),
        "instantiate": split_instances,
        "object": objects.dotted_name,
        "expect": _expected_error,
        "show": text,
        "linenos": flag,
        **dict.fromkeys(("show-from", "show-until", "show-lines"), text),
        **dict.fromkeys(("caption", "emphasize-lines"), text),
    }

    def parsers(self) -> Mapping[str, Callable[[str], Any]]:
        with suppress(InputError):  # `build` reports it.
            return {**self.options_known, **self._language().options}
        return self.options_known

    def build(self) -> list[nodes.Node]:
        language = self._language()
        for option in (option for option in language.ignores if option in self.options):
            problem = f":{option}: has no effect on a {language.title} kernel; remove it"
            self.problem(problem, self.option_at(option))
        settings = [(name, self.options.get(name)) for name in language.options]
        folders = self.folders("tiledoc_kernel_path")
        found = self._object(language) if "object" in self.options else None
        source = found.source if found else self.selected(self.source(folders))
        settings = sorted([*settings, ("object", found and found.target)])
        stated = self.options.get("arch") or language.stated_targets(source)
        # A kernel that no run refers to needs no name of its own.
        place = digest(*map(str, (*self.location, folders[0])))
        name = self.options.get("name") or f"unnamed-{place[:12]}"
        shown = self._shown(language)
        kernel = Kernel(
            name=name,
            language=self.argument.lower(),
            source=source,
            targets=stated or parse_targets(self.config.tiledoc_arch),
            location=self.location,
            folders=folders,
            options=self.options.get("options", ()),
            instantiate=self.options.get("instantiate", ()),
            show=tuple(each for each in shown if each != _DATAFLOW),
            expected_error=self.options.get("expect"),
            continues=self.options.get("continues", ()),
            libraries=libraries_of(self.env) if language.uses_headers else (),
            settings=tuple((name, value) for name, value in settings if value),
            package_root=str(found.root) if found else "",
        )
        collect(self.env, kernel)
        container = nodes.container(
            classes=["tiledoc-kernel"], ids=[f"kernel-{name}"], tiledoc_kernel=name
        )
        container["tiledoc_text"] = digest(source.text)
        self.set_source_info(container)
        if not self.options.get("hide-code"):
            container += captioned(self, self._block(kernel))
        return [container, dataflow_figure(self, name)] if _DATAFLOW in shown else [container]

    def _object(self, language: Language) -> objects.Found:
        if not isinstance(language, Python):
            raise InputError(f":object: cannot name a {language.title} kernel; use :file:")
        rivals = [f":{name}:" for name in _NOT_WITH_OBJECT if name in self.options]
        for rival in [*rivals, *(["a body"] if self.body().text else [])]:
            raise InputError(f":object: gives the whole kernel, so it cannot go with {rival}")
        found = objects.find(self.options["object"])
        for path in found.files:
            watch(self.env, path)
        return found

    def _language(self) -> Language:
        if "\n" in self.argument:
            raise InputError("leave a blank line between a kernel's first line and its code")
        return languages.get(self.argument.lower())

    def _shown(self, language: Language) -> tuple[str, ...]:
        offered = [*(kind.name for kind in language.listings), _DATAFLOW]
        known = list(dict.fromkeys([*offered, *_LISTINGS]))
        asked = self.options.get("show", "").lower().replace(",", " ").split()
        for word in (word for word in asked if word not in known):
            problem = f'expected {" or ".join(offered)}, not "{word}"{suggest(word, known)}'
            self.problem(f":show: of {self.name}: {problem}", self.option_at("show"))
        return tuple(name for name in known if name in asked)

    def _block(self, kernel: Kernel) -> nodes.literal_block:
        lines, option = kernel.source.lines, self.options.get
        shown, emphasize = list(range(1, len(lines) + 1)), []
        try:
            if "show-lines" in self.options:
                shown = by_number(self.options["show-lines"], len(lines))
            first = by_text(lines, self.options["show-from"]) if option("show-from") else 1
            until = option("show-until")
            end = by_text(lines, until, first + 1) if until else len(lines) + 1
            while end - 1 > first and not lines[end - 2]:
                end -= 1
            shown = [line for line in shown if first <= line < end] or shown
            if "emphasize-lines" in self.options:
                emphasize = by_number(self.options["emphasize-lines"], len(shown))
        except InputError as error:
            self.problem(f"cannot pick the lines of {kernel.name} to show: {error}")
        return code_block(kernel, shown, linenos=option("linenos", False), emphasize=emphasize)


def libraries_of(env: BuildEnvironment) -> tuple[Library, ...]:
    return tuple(
        Library(name, tuple(Path(os.path.normpath(root_of(env) / each)) for each in folders))
        for name, folders in env.config.tiledoc_libraries.items()
    )


def _check_libraries(app: Sphinx, config: Config) -> None:
    if not isinstance(config.tiledoc_libraries, Mapping):
        raise ConfigError(_EXPECTED)
    libraries = {}
    for name, stated in config.tiledoc_libraries.items():
        folders = stated if isinstance(stated, list | tuple) else [stated]
        if not folders or not all(isinstance(folder, str | os.PathLike) for folder in folders):
            raise ConfigError(f"{_EXPECTED}, but {name} has {stated!r}")
        if not re.fullmatch(r"[\w.+-]+", str(name)):
            raise ConfigError(f'tiledoc_libraries: a name is one word, not "{name}"')
        libraries[str(name)] = [str(Path(folder).expanduser()) for folder in folders]
    config.tiledoc_libraries = libraries


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_libraries", {}, "env", dict)
    app.connect("config-inited", _check_libraries)
    register(app, "kernel", KernelDirective)
