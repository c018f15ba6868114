"""Reads entry functions from PTX, and their resources or their errors from the log of ptxas."""

from __future__ import annotations

import ctypes
import re
from collections import Counter

from tiledoc.model.binary import Entry, Param, Problem, last_name
from tiledoc.model.kernel import split_outside_brackets
from tiledoc.model.source import mask_comments
from tiledoc.ptx.reader import read

_MAX_NAME = 160
_RESOURCES = {
    "registers": r"Used (\d+) registers",
    "shared_bytes": r"(\d+) bytes smem",
    "stack_bytes": r"(\d+) bytes stack frame",
    "spill_store_bytes": r"(\d+) bytes spill stores",
    "spill_load_bytes": r"(\d+) bytes spill loads",
}


def read_entries(ptx: str, log: str) -> tuple[Entry, ...]:
    pieces = re.split(r"Compiling entry function '([^']+)'", log)
    reports = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    entries = []
    for symbol, function in read(ptx).functions.items():
        if not function.is_entry:
            continue
        params = tuple(Param(each.name, each.type, each.size) for each in function.params)
        found = {
            name: re.search(form, reports.get(symbol, "")) for name, form in _RESOURCES.items()
        }
        used = {name: int(match[1]) for name, match in found.items() if match}
        name, types = split_signature(demangle(symbol))
        entries.append(with_types(Entry(name, symbol, params, **used), types))
    return _with_short_names(entries)


def _with_short_names(entries: list[Entry]) -> tuple[Entry, ...]:
    """Shorten long names to ``gemm<...>``, ``gemm<...> #2``, as a CuTe kernel's can fill a page."""
    counts: Counter[str] = Counter()
    for index, entry in enumerate(entries):
        if len(entry.name) > _MAX_NAME and ("<" in entry.name or entry.name.startswith("_Z")):
            short = f"{_template_name(entry)}<...>"
            counts[short] += 1
            entries[index] = entry._replace(
                name=short if counts[short] == 1 else f"{short} #{counts[short]}"
            )
    return tuple(entries)


def _template_name(entry: Entry) -> str:
    """Return a template's name.

    If the symbol is too long for the demangler, read its start here.
    """
    if not entry.name.startswith("_Z"):
        return entry.name.partition("<")[0]
    names, rest = [], entry.name[2:]
    while length := re.match(r"N?L?(\d+)", rest):
        end = length.end() + int(length[1])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    return "::".join(name for name in names if not name.startswith("_GLOBAL__N"))


def with_types(entry: Entry, types: list[str]) -> Entry:
    if len(types) != len(entry.params):
        return entry
    pairs = zip(entry.params, types, strict=True)
    return entry._replace(params=tuple(p._replace(cpp_type=_as_written(t)) for p, t in pairs))


def with_names(entry: Entry, source: str) -> Entry:
    """Add the parameters' names from the source, because PTX only numbers them."""
    short = re.escape(last_name(entry.name))
    names = [""] * len(entry.params)
    # The launch bounds of a CuTe kernel hold empty braces, as in ``size(Layout{})``.
    code = mask_comments(source).replace("{})", ")")
    for match in re.finditer(rf"__global__[^;{{]*?\b{short}\s*\(([^;{{]*)\)", code):
        declared = split_outside_brackets(match[1], ",")
        if len(declared) == len(names):
            last_words = (re.search(r"(?<=[\s*&>])(\w+)\s*(\[.*|=.*)?$", text) for text in declared)
            names = [word[1] if word else "" for word in last_words]
    pairs = zip(entry.params, names, strict=True)
    return entry._replace(params=tuple(param._replace(name=name) for param, name in pairs))


def split_signature(signature: str) -> tuple[str, list[str]]:
    """Split ``void ns::f<int>(int*, float)`` into ``ns::f<int>`` and its parameters' types."""
    text = signature.replace("(anonymous namespace)::", "").removeprefix("void ")
    depth = 0
    for index in reversed(range(len(text) if text.endswith(")") else 0)):
        depth += (text[index] == ")") - (text[index] == "(")
        if depth == 0:
            return text[:index].strip(), split_outside_brackets(text[index + 1 : -1], ",")
    return text, []


def _as_written(demangled: str) -> str:
    """Respell a demangled type as people write it: ``float const*`` becomes ``const float*``."""
    return re.sub(r"^([^*]*?) const\b(?=[^<>]*$)", r"const \1", demangled)


def demangle(symbol: str) -> str:
    if not symbol.startswith("_Z"):
        return symbol
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_char_p
    return str((function(symbol.encode(), None, None, None) or symbol.encode()).decode())


MAX_PROBLEMS = 20
_ASSEMBLER = re.compile(r"ptxas (?:[^\n]*?, line (\d+); )?\s*(?:error|fatal)\s*: ([^\n]*)")


def assembler_errors(log: str) -> list[Problem]:
    """Read ptxas's errors from a log. Their lines are lines of the PTX."""
    found = [Problem(message.strip(), int(line or 0)) for line, message in _ASSEMBLER.findall(log)]
    return [p for p in dict.fromkeys(found) if "aborted due to" not in p.message][:MAX_PROBLEMS]
