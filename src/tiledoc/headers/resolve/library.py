"""All the documented headers, parsed and indexed. A header is parsed again only if it changed."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from tiledoc.headers.comment import NO_COMMENT, Comment, joined
from tiledoc.headers.discovery import Settings
from tiledoc.headers.parse.doxygen.aliases import Aliases
from tiledoc.headers.parse.doxygen.doc import Doc, first_sentence, opening, read_doc
from tiledoc.headers.parse.lexing import KEYWORDS, NAME
from tiledoc.headers.parse.macro_definitions import learn
from tiledoc.headers.parse.macros import KNOWN, Macros
from tiledoc.headers.parse.parser import parse
from tiledoc.headers.resolve import descriptions
from tiledoc.headers.resolve.exclusion import hide_excluded
from tiledoc.headers.resolve.include_graph import IncludeGraph
from tiledoc.headers.resolve.lookup import Index, Place
from tiledoc.headers.resolve.mentions import mentioned
from tiledoc.headers.sections import OUTSIDE, Target, file_page, namespace_page, source_page
from tiledoc.headers.symbols import BOUND, Group, Header, Symbol
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.source import digest, read_text
from tiledoc.support.cache import Cache

_COMMENTED_NAME = re.compile(rf"\s*/\*\s*({NAME})\s*\*/")
_SPACED_LIST = re.compile(r"param\b\s*(?:\[.*?\]\s*)?[\w.*&,]+(?:,\s|\s+,)")
_PARAMETER_NAME = re.compile(rf"[\w>*&.]\s*?(?<![\w:])({NAME})\s*(?:\[\w*\]\s*)*(?=[,)])")
_NO_DOC = Doc()
_ANCHOR = re.compile(r"[\\@](?:anchor|\w*section|\w*paragraph)\b")


def _callback_names(symbol: Symbol, head: str) -> list[str]:
    """Find the ``row`` of ``void (*visit)(int row)``, or of a lambda or a ``std::function``."""
    lists = re.sub(r"\b(?:const|struct|enum|typename)\b", "", head.partition("(")[2])
    return [n for n in _PARAMETER_NAME.findall(lists) if n not in KEYWORDS and n != symbol.name]


class Library:
    def __init__(self, files: Mapping[str, Path], settings: Settings, cache: Cache) -> None:
        self.settings = settings
        self.graph = IncludeGraph(files, settings.roots)
        self.macros = Macros(learn(self.graph.defines, KNOWN | dict(settings.macros)))
        self._cache = cache
        self._aliases = Aliases(dict(settings.aliases))
        self._recipe = repr((sorted(self.macros.table.items()), settings.aliases))
        self.headers = {name: self._load(name, path) for name, path in files.items()}
        included = {target for name in files for target in self.graph.includes[name]}
        #: Files that the headers include directly, but that are not documented themselves.
        self.outside = {
            name: self._load(name, self.graph.paths[name])
            for name in sorted(included & self.graph.paths.keys() - files.keys())
        }
        self.parsed = self.headers | self.outside
        hide_excluded(self.parsed.values(), settings)
        # A namespace is inline in every block that opens it, if one block says so.
        for blocks in self.namespaces.values():
            inline = any(block.transparent for block in blocks)
            for block in blocks:
                block.transparent = inline
        programs = {n for n in files if n.endswith(".cu") and n not in self.graph.included_by}
        self.index = Index(self.parsed.values(), self.macros, programs)
        #: The comments that name a declaration which does not exist.
        self.unattached = list(descriptions.attach_detached(self))
        descriptions.share_with_definitions(self)

    def _load(self, name: str, path: Path) -> Header:
        try:
            text = read_text(path, errors="replace")
        except InputError as error:
            problem = error.diagnostic("header", Location(str(path), 1))
            return Header(name, "", [0], diagnostics=[problem])
        key = digest(self._recipe, str(path), text)
        kept: tuple[str, Header] | None = self._cache.get("parsed", name)
        if not kept or kept[0] != key:
            kept = key, parse(name, text, str(path), self.macros, self._aliases)
            self._cache.put(kept, "parsed", name)
        return kept[1]

    def target(self, symbol: Symbol) -> Target | None:
        """Return where a symbol is shown. A namespace of only undocumented files has no place."""
        symbol = symbol.definition or symbol
        if symbol.kind == "namespace":
            name = symbol.qualified
            return Target(namespace_page(name)) if name in self.namespaces else None
        if symbol.file in self.outside:
            anchor = f"{self.file_target(symbol.file).anchor}.{symbol.anchor}"
            return None if symbol.hidden else Target(OUTSIDE, anchor)
        if symbol.kind in BOUND or symbol.hidden:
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
                if symbol.listed:
                    found.setdefault(symbol.name, []).append(symbol)
        return found

    @cached_property
    def namespaces(self) -> dict[str, list[Symbol]]:
        """The blocks that open each namespace."""
        found: dict[str, list[Symbol]] = {}
        for symbol in chain.from_iterable(self.by_name.values()):
            if symbol.kind == "namespace":
                found.setdefault(symbol.qualified, []).append(symbol)
        return dict(sorted(found.items()))

    def doc(self, item: Symbol | Header | Group) -> Doc:
        """Return an item's documentation, with the text that it copies from other comments."""
        if not isinstance(item, Symbol):
            return self.read(item.comment, Place.within(None))
        if item.kind in BOUND and item.parent and not item.comment:
            whole = self.doc(item.parent)
            if not (stated := whole.parameters.get(item.name)):
                return _NO_DOC
            doc = Doc(pieces=dict(whole.pieces))
            return replace(doc, brief=first_sentence(opening(stated.text, doc)))
        comment = item.comment
        if item.kind == "namespace":
            blocks = self.namespaces.get(item.qualified, ())
            comment = self._namespace_comments[item.qualified] if blocks else NO_COMMENT
        if (
            item.kind == "using"
            and not comment
            and (used := self.index.choose(self.index.used(item)))
        ):
            return self.doc(used)
        doc = self.read(comment, Place.within(item))
        if item.kind == "function" and item.parent and item.parent.bases and not doc.text:
            base = None if doc.parameters or doc.remarks else descriptions.overridden(self, item)
            return self.read(base.comment, Place.within(base)) if base else doc
        return doc

    def read(self, comment: Comment, place: Place) -> Doc:
        return descriptions.with_copies(self, comment, place, []) if comment else _NO_DOC

    def written(self, comment: Comment, subject: Symbol | None) -> Doc:
        """Parse a comment by itself, without what it copies."""
        if subject and _SPACED_LIST.search(comment.text):
            return read_doc(comment, tuple(self.parameter_names(subject)))
        return read_doc(comment)

    @cached_property
    def _namespace_comments(self) -> dict[str, Comment]:
        """Collect the comments of every block that opens each namespace, without repeats."""
        return {
            name: joined({block.comment.text: block.comment for block in blocks}.values())
            for name, blocks in self.namespaces.items()
        }

    def name_of(self, parameter: Symbol) -> str:
        """Return a parameter's name, which may be in a comment, as in ``int /*count*/``."""
        if parameter.name:
            return parameter.name
        commented = _COMMENTED_NAME.match(self.parsed[parameter.file].text, parameter.at)
        return commented[1] if commented else ""

    def parameter_names(self, symbol: Symbol) -> list[str]:
        r"""Return the names that ``\param`` and ``\tparam`` may describe."""
        head = self.parsed[symbol.file].text[slice(*symbol.head)]
        if symbol.kind == "macro" and symbol.overload:
            return re.findall(rf"{NAME}|\.\.\.", head[head.find("(") : head.find(")")])
        names = [*map(self.name_of, symbol.parameters), *_callback_names(symbol, head)]
        # A class's comment may describe how to construct it or to call it.
        callables = (m for m in symbol.members if m.name in (symbol.name, "operator()"))
        names += (p.name for member in callables for p in member.parameters)
        return list(dict.fromkeys(filter(None, (*names, "..." if "..." in head else ""))))

    def stray_parameters(self, symbol: Symbol, doc: Doc) -> list[str]:
        """Return the names that a comment describes although they are certainly no parameters."""
        if not doc.parameters:
            return []
        names = self.parameter_names(symbol)
        stray = [name for name in doc.parameters if name not in names]
        head = self.parsed[symbol.file].text[slice(*symbol.head)]
        if symbol.kind in ("alias", "using", "variable", "constant"):
            # It may be a callback whose parameters have their names elsewhere, or have none.
            unchecked = (symbol.type_name or "(" in head) and not _callback_names(symbol, head)
        else:
            own = (p for p in symbol.parameters if p.kind == "parameter")
            unnamed = sum(not self.name_of(parameter) for parameter in own)
            unchecked = unnamed >= sum(not doc.parameters[name].of_template for name in stray)
        return [name for name in stray if doc.parameters[name].of_template or not unchecked]

    @cached_property
    def anchors(self) -> dict[str, tuple[Target | None, str]]:
        """The names that ``\\anchor`` and ``\\section`` define, each with its place and title."""
        places: list[tuple[Comment, Target | None]] = [
            *((topic.comment, Target(f"topic/{name}")) for name, topic in self.topics.items()),
            *((header.comment, Target(file_page(name))) for name, header in self.headers.items()),
        ]
        symbols = (s for named in self.by_name.values() for s in named if s.comment)
        places += ((s.comment, self.target(s)) for s in symbols if _ANCHOR.search(s.comment.text))
        return {
            name: (target, title)
            for comment, target in places
            for name, title in read_doc(comment).anchors.items()
        }

    def title_of(self, name: str) -> str:
        r"""Return the title of a topic or a section, for ``\ref``. Other names give ""."""
        if name in self.topics:
            return self.topics[name].title
        return self.anchors[name][1] if name in self.anchors else ""

    def referred(self, name: str, place: Place, explicit: bool) -> Symbol | Target | None:
        """Find what a name in a comment leads to: a symbol, a file, a topic or a section."""
        if explicit and name in self.topics:
            return Target(f"topic/{name}")
        if explicit and name in self.anchors:
            return self.anchors[name][0]
        if "." in name.partition("(")[0]:
            files = [file for file in self.headers if f"/{file}".endswith(f"/{name}")]
            return self.file_target(files[0]) if len(files) == 1 else None
        found = mentioned(self, name, place, explicit)
        symbol = self.index.choose(found, place.file)
        if not symbol and found and found[0].qualified == found[-1].qualified:
            # In prose, a name means all of its overloads, or its declarations in all #if branches.
            symbol = found[0]
        return symbol if symbol and symbol.kind not in BOUND else None

    @cached_property
    def topics(self) -> dict[str, Group]:
        """Each topic, with what all of its ``\\defgroup`` and ``\\addtogroup`` comments say."""
        found: dict[str, Group] = {}
        for header in self.headers.values():
            for name, title, comment in header.groups:
                first = found.get(name, Group(name, "", NO_COMMENT))
                found[name] = Group(name, first.title or title, joined((first.comment, comment)))
        titled = (group._replace(title=group.title or name) for name, group in found.items())
        return {group.name: group for group in sorted(titled, key=lambda g: g.title.lower())}

    def topics_of(self, item: Symbol | Header | Group) -> list[Group]:
        named = read_doc(item.comment).groups if "ingroup" in item.comment.text else ()
        around = item.groups if isinstance(item, Symbol) else ()
        return [self.topics[name] for name in named or around if name in self.topics]
