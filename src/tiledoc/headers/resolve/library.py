"""All the documented headers, parsed and indexed. A header is parsed again only if it changed."""

from __future__ import annotations

import pickle
import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from tiledoc.headers.discovery import Settings
from tiledoc.headers.parse.doc import read_doc
from tiledoc.headers.parse.macros import KNOWN, Macros, learn
from tiledoc.headers.parse.parser import parse
from tiledoc.headers.resolve.include_graph import IncludeGraph
from tiledoc.headers.resolve.lookup import Index
from tiledoc.headers.sections import OUTSIDE, Target, file_page, namespace_page, source_page
from tiledoc.headers.symbols import BOUND, Group, Header, Symbol
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import digest, read_text
from tiledoc.project.files import write_atomically


class Library:
    def __init__(
        self, files: Mapping[str, Path], settings: Settings, cache: Path, version: str = ""
    ) -> None:
        self.graph = IncludeGraph(files, settings.roots)
        self.macros = Macros(learn(self.graph.defines, KNOWN | dict(settings.macros)))
        self._cache = cache
        self._recipe = digest(version, repr(sorted(self.macros.table.items())))
        self.headers = {name: self._load(name, path) for name, path in files.items()}
        included = {target for name in files for target in self.graph.includes[name]}
        #: Files that the headers include directly, but that are not documented themselves.
        self.outside = {
            name: self._load(name, self.graph.paths[name])
            for name in sorted(included & self.graph.paths.keys() - files.keys())
        }
        self.parsed = self.headers | self.outside
        self.index = Index(self.parsed.values(), self.macros)

    def _load(self, name: str, path: Path) -> Header:
        try:
            text = read_text(path)
            if "\0" in text:
                raise InputError(f"{path.name} is not UTF-8 text; save it as UTF-8")
        except InputError as error:
            problem = error.diagnostic("header", Location(str(path), 1))
            return Header(name, "", [0], diagnostics=[problem])
        key = digest(self._recipe, str(path), text).encode()
        stored = self._cache / f"{digest(name)[:24]}.pickle"
        if stored.exists() and (data := stored.read_bytes()).startswith(key):
            header: Header = pickle.loads(data[len(key) :])
        else:
            header = parse(name, text, str(path), self.macros)
            write_atomically(stored, key + pickle.dumps(header))
        return header

    def target(self, symbol: Symbol) -> Target | None:
        """Where a symbol is shown. A namespace that only outside files open is shown nowhere."""
        symbol = symbol.definition or symbol
        if symbol.kind == "namespace":
            name = symbol.qualified
            return Target(namespace_page(name)) if name in self.namespaces else None
        if symbol.file in self.outside:
            return Target(OUTSIDE, f"{self.file_target(symbol.file).anchor}.{symbol.anchor}")
        if symbol.kind in BOUND:
            return Target(source_page(symbol.file), f"L{symbol.line}")
        return Target(file_page(symbol.file), symbol.anchor)

    def file_target(self, name: str) -> Target:
        if name in self.outside:
            return Target(OUTSIDE, re.sub(r"[^\w.-]", ".", name))
        return Target(file_page(name))

    def included(self, header: Header, written: str) -> str:
        return self.graph.resolve(written, [self.graph.paths[header.name].parent])

    @cached_property
    def by_name(self) -> dict[str, list[Symbol]]:
        """Every namespace block and documented symbol, by its unqualified name."""
        found: dict[str, list[Symbol]] = {}
        for header in self.headers.values():
            for symbol in header.walk():
                if not symbol.definition:
                    found.setdefault(symbol.name, []).append(symbol)
        return found

    @cached_property
    def namespaces(self) -> dict[str, list[Symbol]]:
        """The blocks that open each namespace."""
        found: dict[str, list[Symbol]] = {}
        for header in self.headers.values():
            for symbol in header.walk():
                if symbol.kind == "namespace":
                    found.setdefault(symbol.qualified, []).append(symbol)
        return dict(sorted(found.items()))

    def namespace_comment(self, name: str) -> str:
        blocks = self.namespaces.get(name, ())
        return next((block.comment for block in blocks if block.comment), "")

    @cached_property
    def topics(self) -> dict[str, Group]:
        """Each topic, with what all of its ``\\defgroup`` and ``\\addtogroup`` comments say."""
        found: dict[str, Group] = {}
        for header in self.headers.values():
            for name, title, comment in header.groups:
                first = found.get(name, Group(name, "", ""))
                text = f"{first.comment}\n\n{comment}".strip()
                found[name] = Group(name, first.title or title, text)
        titled = (group._replace(title=group.title or name) for name, group in found.items())
        return {group.name: group for group in sorted(titled, key=lambda g: g.title.lower())}

    def topics_of(self, item: Symbol | Header | Group) -> list[Group]:
        named = read_doc(item.comment).groups if "ingroup" in item.comment else ()
        around = item.groups if isinstance(item, Symbol) else ()
        return [self.topics[name] for name in named or around if name in self.topics]
