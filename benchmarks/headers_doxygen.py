"""Compares a corpus project's header pages with Doxygen's XML, one declaration at a time.

    python benchmarks/headers_doxygen.py corpus/cudf

It prints each kind of difference with its count and some places. Both tools read the same files,
and leave out what the project's ``conf.py`` excludes. It fails if more than 1% of the declarations
have no entry, or more than 1% of the comments differ.
"""

from __future__ import annotations

import argparse
import re
import runpy
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, parse

from headers_peers import bare, load, run_doxygen
from headers_text import entry_text, plain, text_of, words

from tiledoc.headers.render.view import View
from tiledoc.headers.resolve.library import Library
from tiledoc.headers.symbols import Symbol

#: Our kinds for each of Doxygen's, where they have other names.
_KINDS = {
    **dict.fromkeys(("class", "struct", "union"), ("class", "specialisation")),
    "typedef": ("alias",),
    "variable": ("variable", "constant"),
    "define": ("macro",),
    "friend": ("function",),
    "enumvalue": ("enumerator",),
}
_UNNAMED = re.compile(r"anonymous_namespace\{[^}]*\}::")
_DESCRIPTIONS = ("briefdescription", "detaileddescription", "inbodydescription")


class Declared(NamedTuple):
    """One declaration in Doxygen's XML."""

    kind: str
    #: Its qualified name, without template arguments.
    name: str
    file: str
    line: int
    element: Element

    def __str__(self) -> str:
        return f"{self.file}:{self.line} {self.name}"


@dataclass
class Report:
    declarations: int = 0
    found: int = 0
    comments: int = 0
    same_comments: int = 0
    #: For each kind of difference, its places.
    differences: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def is_close(self) -> bool:
        guards = len(self.differences.get("only in Doxygen: include guard", ()))
        shares = self.found / (self.declarations - guards), self.same_comments / self.comments
        return min(shares) >= 0.99


def _declared(xml: Path) -> Iterator[Declared]:
    """List what Doxygen's pages show. Its XML also has private members, and repeats topics'."""
    compounds = [c for path in sorted(xml.glob("*.xml")) for c in parse(path).iter("compounddef")]
    seen = set()
    for compound in sorted(compounds, key=lambda c: c.get("kind") in ("file", "group")):
        kind, scope = compound.get("kind"), compound.findtext("compoundname")
        if compound.get("prot") == "private":
            continue
        found = [(scope, compound)] if kind in ("class", "struct", "union", "concept") else []
        for member in compound.iter("memberdef"):
            # The qualified name loses the "operator" of a conversion to a qualified type.
            outer = (member.findtext("qualifiedname") or "").rpartition("::")[0]
            name = "::".join(filter(None, (outer, member.findtext("name"))))
            found.append((name, member))
        for name, element in found:
            if element.get("id") in seen or element.get("prot") == "private":
                continue
            seen.add(element.get("id"))
            place = element.find("location").attrib
            file, line = place.get("declfile", place["file"]), place.get("declline", place["line"])
            if "@" not in name:  # Doxygen's name for what has none.
                yield Declared(
                    element.get("kind"), bare(_UNNAMED.sub("", name)), file, int(line), element
                )
            for value in element.findall("enumvalue"):
                yield Declared("enumvalue", value.findtext("name"), file, int(line), value)


def _counterpart(library: Library, theirs: Declared) -> Symbol | None:
    """Find the declaration of that name at that place. Doxygen's line may be its first one."""
    header = library.parsed.get(theirs.file)
    own = bare(theirs.element.findtext("name") or theirs.name.rpartition("::")[2])

    def distance(symbol: Symbol) -> int:
        whole = symbol.parent if symbol.kind == "enumerator" else symbol
        first, last = header.line_of(whole.extent.start), header.line_of(whole.head.end)
        return max(first - theirs.line, theirs.line - max(last, whole.line), 0)

    kinds = _KINDS.get(theirs.kind, (theirs.kind,))
    named = [s for s in header.walk() if bare(s.name) == own] if header else []
    nearest = min(named, key=lambda s: (distance(s), s.kind not in kinds), default=None)
    return nearest if nearest and distance(nearest) <= 1 else None


def _declaration_differences(library: Library, theirs: Declared, ours: Symbol) -> Iterator[str]:
    element = theirs.element
    if ours.kind not in _KINDS.get(theirs.kind, (theirs.kind,)):
        yield f"Doxygen's {theirs.kind} is tiledoc's {ours.kind}"
        return
    if theirs.kind not in ("enumvalue", "friend") and theirs.name not in map(bare, ours.names):
        yield "another scope"
    if theirs.kind != "friend" and element.get("prot") != (ours.access or "public"):
        yield "another access"
    if ours.kind == "function":
        stated = [p for p in element.findall("param") if p.findtext("type") != "void" or len(p) > 1]
        own = [p for p in ours.parameters if p.kind == "parameter"]
        if [p.findtext("declname", "") for p in stated] != [p.name for p in own]:
            yield "other parameter names"
        elif [p.find("defval") is None for p in stated] != [not p.default for p in own]:
            yield "other default arguments"
    if ours.kind != "enumerator" and not ours.qualifier:
        own = [p for p in ours.parameters if p.kind == "template parameter"]
        if len(element.findall("templateparamlist/param")) != len(own):
            yield "another number of template parameters"


def _comment_differences(library: Library, theirs: Declared, ours: Symbol) -> Iterator[str]:
    """Compare the words of the whole entry, and then those of each parameter's description."""
    element, view = theirs.element, View(library)
    parts = [d for tag in (*_DESCRIPTIONS, "param/briefdescription") for d in element.findall(tag)]
    rows = [r for kind in ("template parameter", "parameter") for r in view.parameters(ours, kind)]
    # A table of parameters repeats their names, and has a column for their directions.
    names = words(" ".join(f"{row.name} {row.direction}" for row in rows))
    stated, shown = words(" ".join(map(text_of, parts))), words(entry_text(library, ours))
    lost, gained = sorted(stated - shown - names), sorted(shown - stated - names)
    if lost:
        yield f"{'words' if shown else 'text'} that only Doxygen shows: {' '.join(lost[:8])}"
    if gained:
        yield f"{'words' if stated else 'text'} that only tiledoc shows: {' '.join(gained[:8])}"
    described = {name: row for row in rows for name in row.name.split(", ")}
    for item in () if lost or gained else element.iterfind("detaileddescription//parameteritem"):
        row = described.get(text_of(item.find("parameternamelist/parametername")).strip())
        if row and words(text_of(item.find("parameterdescription"))) - words(plain(view, row.text)):
            yield f"a parameter's text is elsewhere in the entry: {row.name}"


def _why_only_theirs(library: Library, theirs: Declared) -> str:
    lines = library.parsed[theirs.file].text.split("\n")
    if theirs.kind == "define" and lines[theirs.line - 2].split() == ["#ifndef", theirs.name]:
        return "include guard"
    if theirs.kind == "function" and not "".join(theirs.element.find("type").itertext()):
        return "deduction guide" if "->" in theirs.element.findtext("argsstring") else "constructor"
    return "friend with no comment" if theirs.kind == "friend" else theirs.kind


def _why_only_ours(symbol: Symbol, shown: set[Symbol]) -> str:
    if symbol.condition:
        return "under an #if"
    if symbol.parent and symbol.parent.kind != "namespace" and symbol.parent not in shown:
        return "member of a class that Doxygen lacks"
    if symbol.qualifier:
        return "definition outside its class"
    if symbol.kind == "function" and any(s.qualified == symbol.qualified for s in shown):
        return "overload that Doxygen merges with another"
    if symbol.kind == "using":
        return "using-declaration"
    if symbol.kind == "class" and not symbol.body:
        return "forward declaration"
    return symbol.kind


def compare(library: Library, xml: Path) -> Report:
    report, shown = Report(), set()
    for theirs in _declared(xml):
        ours = _counterpart(library, theirs)
        ours = ours and (ours.definition or ours)
        report.declarations += 1
        if not ours or ours.hidden:
            reason = (
                f"private or excluded {theirs.kind}" if ours else _why_only_theirs(library, theirs)
            )
            report.differences[f"only in Doxygen: {reason}"].append(str(theirs))
            continue
        report.found += 1
        shown.add(ours)
        for kind in _declaration_differences(library, theirs, ours):
            report.differences[f"declaration: {kind}"].append(str(theirs))
        differences = list(_comment_differences(library, theirs, ours))
        if differences or entry_text(library, ours):
            report.comments += 1
            report.same_comments += not differences
        for kind, _, detail in (difference.partition(": ") for difference in differences):
            report.differences[f"comment: {kind}"].append(f"{theirs} ({detail})")
    for header in library.headers.values():
        for ours in (s for s in header.documented() if s.name and s not in shown):
            place = f"{ours.file}:{ours.line} {ours.qualified}"
            report.differences[f"only in tiledoc: {_why_only_ours(ours, shown)}"].append(place)
    return report


def compare_project(folder: Path, scratch: Path) -> Report:
    conf = runpy.run_path(str(folder / "conf.py"))
    root, inputs = Path(conf["INCLUDE"]), tuple(map(Path, conf["tiledoc_headers"]))
    files, symbols = conf["tiledoc_header_exclude_files"], conf["tiledoc_header_exclude_symbols"]
    doxyfile = f"""
        EXCLUDE_PATTERNS = {" ".join(files)}
        EXCLUDE_SYMBOLS = {" ".join(symbols)}
        EXTRACT_PRIVATE = NO
        EXTRACT_ANON_NSPACES = YES
        PREDEFINED += {conf["DOXYGEN_MACROS"]}
    """
    library = load(
        inputs,
        scratch / "cache",
        root,
        macros=(*conf.get("tiledoc_header_macros", {}).items(),),
        excluded_files=tuple(files),
        excluded_symbols=tuple(symbols),
        private_members=False,
    )
    return compare(library, run_doxygen(inputs, scratch, root, doxyfile))


def show(report: Report, most: int) -> None:
    print(f"  {report.found} of Doxygen's {report.declarations} declarations have an entry")
    print(f"  {report.same_comments} of their {report.comments} comments have the same words")
    for kind, places in sorted(report.differences.items()):
        print(f"  {len(places):5} {kind}", *places[:most], sep="\n          ")


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare header pages with Doxygen's XML.")
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--places", type=int, default=3, help="how many to show for each kind")
    options = parser.parse_args()
    if not shutil.which("doxygen"):
        print("Doxygen is not installed, so nothing is compared.")
        return
    version = subprocess.check_output(["doxygen", "--version"], text=True).split()[0]
    distant = []
    for project in options.projects:
        print(f"{project}, beside Doxygen {version}")
        with tempfile.TemporaryDirectory(prefix="tiledoc-corpus-") as scratch:
            report = compare_project(project, Path(scratch))
        show(report, options.places)
        distant += [] if report.is_close else [str(project)]
    if distant:
        sys.exit(f"More than 1% differs from Doxygen in {' and '.join(distant)}.")


if __name__ == "__main__":
    main()
