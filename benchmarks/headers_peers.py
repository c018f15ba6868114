"""Holds the header reference against Doxygen's declarations and libclang's references."""

from __future__ import annotations

import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tiledoc.headers.discovery import Settings, find_headers
from tiledoc.headers.parse.lexing import KEYWORDS, NAME, flatten, strip_literals
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.resolve.linker import Linker
from tiledoc.headers.symbols import Symbol
from tiledoc.support.cache import Cache

CUTLASS = Path(str(distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")))
SAMPLE = (CUTLASS / "cutlass/arch", CUTLASS / "cutlass/gemm/warp")
#: What Doxygen must be told to read CUTLASS.
DOXYFILE = """
RECURSIVE = YES
EXTRACT_ALL = YES
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
PREDEFINED = CUTLASS_DEVICE= CUTLASS_HOST_DEVICE= CUTLASS_HOST= CUTLASS_GLOBAL=
PREDEFINED += __device__= __host__=
QUIET = YES
WARNINGS = NO
"""
_DOXYGEN_KINDS = {"typedef": "alias", "define": "macro"}
Declarations = dict[str, Counter[tuple[str, str]]]


def load(folders: tuple[Path, ...], cache: Path, root: Path = CUTLASS, **more: Any) -> Library:
    settings = Settings(folders, (root,), **more)
    return Library(find_headers(settings)[0], settings, Cache(cache))


def bare(name: str) -> str:
    """Without template arguments, which the two tools space differently."""
    scope, *operator = re.split(r"\b(?=operator\b)", " ".join(name.split()), maxsplit=1)
    return re.sub(r"<\s*>| ", "", flatten(scope)) + "".join(operator).replace(" ", "")


def run_doxygen(
    folders: tuple[Path, ...], scratch: Path, root: Path = CUTLASS, more: str = ""
) -> Path:
    """Write Doxygen's XML for these folders, and say where it is."""
    settings = f"""{DOXYFILE}
        INPUT = {" ".join(f'"{folder}"' for folder in folders)}
        STRIP_FROM_PATH = "{root}"
        FILE_PATTERNS = *.h *.hpp *.cuh
        EXTENSION_MAPPING = cuh=C++
        EXTRACT_PRIVATE = YES
        EXTRACT_STATIC = YES
        GENERATE_XML = YES
        XML_PROGRAMLISTING = NO
        GENERATE_HTML = NO
        GENERATE_LATEX = NO
        {more}"""
    subprocess.run(
        ["doxygen", "-"], input=settings.encode(), cwd=scratch, check=True, capture_output=True
    )
    return scratch / "xml"


def doxygen_declarations(xml: Path) -> Declarations:
    """For each kind, how often each file declares each qualified name."""
    found: Declarations = {}
    for kind, name, element in {e.get("id"): (k, n, e) for k, n, e in _elements(xml)}.values():
        file = "" if kind == "namespace" else element.find("location").get("file")
        if "@" not in name:  # Doxygen's name for what has none.
            found.setdefault(kind, Counter())[file, bare(name)] += 1
    return found


def _elements(xml: Path) -> Iterator[tuple[str, str, ElementTree.Element]]:
    for path in sorted(xml.glob("*.xml")):
        for compound in ElementTree.parse(path).iter("compounddef"):
            kind, name = compound.get("kind"), compound.findtext("compoundname")
            if kind in ("class", "struct", "union"):
                yield ("specialisation" if name.endswith(">") else "class"), name, compound
            elif kind == "namespace":
                yield kind, name, compound
            scope = "" if kind == "file" else f"{name}::"
            for member in compound.iter("memberdef"):
                if kind != "file" or not member.get("id").startswith("namespace"):
                    its = _DOXYGEN_KINDS.get(member.get("kind"), member.get("kind"))
                    yield its, scope + member.findtext("name"), member
                    for value in member.iter("enumvalue"):
                        value.append(member.find("location"))
                        yield "enumerator", value.findtext("name"), value


def recall(library: Library, theirs: Declarations) -> dict[str, tuple[int, int, list[str]]]:
    """For each kind: how many of Doxygen's declarations we have, its count, and those we lack."""
    ours: Declarations = {kind: Counter() for kind in theirs}
    for header in library.headers.values():
        for symbol in header.walk():
            kind = "variable" if symbol.kind == "constant" else symbol.kind
            name = symbol.name if kind == "enumerator" else bare(symbol.qualified)
            ours.setdefault(kind, Counter())["" if kind == "namespace" else header.name, name] += 1
    return {
        kind: ((names & ours[kind]).total(), names.total(), [n for _, n in names - ours[kind]])
        for kind, names in sorted(theirs.items())
    }


def agreement(library: Library, name: str) -> tuple[int, Counter[str], list[str]]:
    """A header's identifiers, a verdict for each that is linked, and the links that differ."""
    from clang import cindex

    header, path = library.headers[name], str(CUTLASS / name)
    toolkit = Path(str(distribution("nvidia-cuda-runtime").locate_file("nvidia/cu13/include")))
    builtin = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
    folders = (CUTLASS, toolkit, toolkit / "cccl", builtin)
    unit = cindex.Index.create().parse(
        path,
        ["-xc++", "-std=c++17", "-ferror-limit=0", *(f"-I{folder}" for folder in folders)],
        options=cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD,
    )

    def same(cursor: cindex.Cursor, symbol: Symbol) -> bool:
        if symbol.kind == "namespace":  # Any block that opens it will do.
            return cursor.kind == cindex.CursorKind.NAMESPACE and cursor.spelling == symbol.name
        places = (c.location for c in (cursor, cursor.canonical, cursor.get_definition()) if c)
        wanted = str(CUTLASS / symbol.file), symbol.line
        return any((str(place.file), place.line) == wanted for place in places)

    verdicts, different = Counter[str](), []
    for at, symbol in Linker(header, library.index).links.items():
        where = cindex.SourceLocation.from_offset(unit, unit.get_file(path), at)
        cursor = cindex.Cursor.from_location(unit, where).referenced
        if cursor and cursor.kind == cindex.CursorKind.OVERLOADED_DECL_REF:
            cursor = cindex.conf.lib.clang_getOverloadedDecl(cursor, 0)
        # Where it has no answer, libclang names the declaration around the place.
        if not cursor or cursor.spelling.partition("<")[0] != symbol.name:
            verdict = "no answer"
        else:
            verdict = "same" if same(cursor, symbol) else "different"
        verdicts[verdict] += 1
        if verdict != "same":
            different.append(f"{symbol.name}, line {header.line_of(at)} ({verdict})")
    code = re.sub(r"(?m)^\s*#.*", "", strip_literals(header.text)[0])
    total = sum(word not in KEYWORDS for word in re.findall(rf"\b{NAME}", code))
    return total, verdicts, different
