"""CUDA C++ to PTX and a cubin, with NVRTC."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory

from tiledoc.compile import ptx_entries
from tiledoc.compile.ptxas import assembler_errors
from tiledoc.instructions.ptx_text import mask_comments
from tiledoc.languages.cuda import logs
from tiledoc.languages.cuda.includes import include_options
from tiledoc.languages.cuda.shims import HEADERS
from tiledoc.model.binary import Binary, Compiled, Entry, Problem
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source
from tiledoc.model.unit import Unit

_PROBE = "tiledoc_signature"


class _Output(NamedTuple):
    ok: bool
    log: str
    ptx: str = ""
    cubin: bytes = b""
    #: The symbol of each name expression.
    symbols: tuple[str, ...] = ()


def warm_up() -> None:
    """NVRTC sets itself up during its first compilation, which forks then need not repeat."""
    source = Source("__global__ void nothing() {}", "/nothing")
    compile_cuda(Unit(Kernel("warm-up", "cuda", source, (), Location("", 1)), "sm_80"))


def compile_cuda(unit: Unit, *, generated: bool = False) -> Compiled:
    """``generated`` says that another compiler wrote the source."""
    output = _nvrtc(unit, unit.kernel.source.text, unit.target, unit.kernel.instantiate)
    if not output.ok:
        return Compiled(None, tuple(_problems(unit, output.log, generated)))
    found = ptx_entries.read_entries(output.ptx, output.log)
    written = dict(zip(output.symbols, unit.kernel.instantiate, strict=True))
    found = tuple(
        ptx_entries.with_names(
            entry._replace(name=written.get(entry.symbol, entry.name)), unit.kernel.source.text
        )
        for entry in found
    )
    binary = Binary(
        kernel=unit.kernel.name,
        target=unit.target,
        cubin=output.cubin,
        ptx=output.ptx,
        entries=_with_types(unit, found) if unit.typed else found,
        toolchain="NVRTC {}.{}".format(*nvrtc.nvrtcVersion()[1:]),
        file=logs.file_name(unit),
    )
    return Compiled(binary)


def _problems(unit: Unit, log: str, generated: bool) -> list[Problem]:
    if problems := logs.front_end_errors(log, unit):
        return problems
    if problems := assembler_errors(log):
        return logs.lead_back(
            problems,
            _front_end(unit, unit.kernel.source.text, unit.kernel.instantiate).ptx,
            unit,
            generated,
        )
    if "gpu-architecture" in log:
        return [Problem(f"this version of NVRTC cannot compile for {unit.target}")]
    return [Problem(log.strip() or "NVRTC failed, and gave no reason")]


def _with_types(unit: Unit, found: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """Ask the compiler for the types that a symbol leaves out.

    An ``extern "C"`` symbol has none, and a template's may name them through its arguments.
    The symbol of a probe instantiated with the function's type has them all, resolved.
    """
    names = [entry.name for entry in found]
    asked = [
        entry
        for entry in found
        if entry.params
        and names.count(entry.name) == 1
        and (entry.name == entry.symbol or "<" in entry.name)
    ]
    if not asked:
        return found
    text = f"{unit.kernel.source.text}\ntemplate <class> __global__ void {_PROBE}() {{}}\n"
    # An extern "C" symbol does not say which namespace its function is in.
    spaces = re.findall(r"\bnamespace\s+([\w:]+)\s*\{", mask_comments(unit.kernel.source.text))
    opened = "".join(f"using namespace {space};\n" for space in dict.fromkeys(spaces))
    probes = [f"{_PROBE}<decltype({entry.name})>" for entry in asked]
    for attempt in dict.fromkeys([text, text + opened]):
        if (output := _front_end(unit, attempt, probes)).ok:
            typed = {}
            for entry, symbol in zip(asked, output.symbols, strict=True):
                function = ptx_entries.demangle(symbol).partition("<")[2].rpartition(">")[0].strip()
                typed[entry.symbol] = ptx_entries.with_types(
                    entry, ptx_entries.split_signature(function)[1]
                )
            return tuple(typed.get(entry.symbol, entry) for entry in found)
    return found


def _front_end(unit: Unit, text: str, names: Sequence[str]) -> _Output:
    return _nvrtc(unit, text, unit.target.replace("sm_", "compute_"), names)


@cache
def _system_folders() -> list[str]:
    found = (find_nvidia_header_directory(name) for name in ("cudart", "cccl"))
    return [str(Path(__file__).with_name("include")), *filter(None, found)]


@contextmanager
def _mirrored(unit: Unit, searched: Sequence[Path]) -> Iterator[list[str]]:
    """Include folders that hold the very text that was hashed: NVRTC refuses a byte-order mark."""
    with TemporaryDirectory(dir=".") if unit.files else nullcontext() as root:
        folders = [f"{root}{folder}" for folder in searched if root]
        for folder in folders:
            Path(folder).mkdir(parents=True, exist_ok=True)
        for _, (text, path, line) in unit.files:
            copy = Path(f"{root}{path}")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_text(
                f"#line {line} {json.dumps(path, ensure_ascii=False)}\n{text}\n", "utf-8"
            )
        yield folders


def _nvrtc(unit: Unit, text: str, arch: str, names: Sequence[str]) -> _Output:
    searched, forced, own = include_options(unit.kernel, unit.root)
    own += [f"--pre-include={name}" for name in forced]
    # A project's own header goes before a stand-in of the same name.
    shims = {n: h for n, h in HEADERS.items() if not any(Path(f, n).is_file() for f in searched)}
    _, program = nvrtc.nvrtcCreateProgram(
        text.encode() + b"\n",
        logs.file_name(unit).encode(),
        len(shims),
        [header.encode() for header in shims.values()],
        [name.encode() for name in shims],
    )
    for name in names:
        nvrtc.nvrtcAddNameExpression(program, name.encode())
    options = [f"--gpu-architecture={arch}", "-lineinfo", "--ptxas-options=-v", "--no-cache"]
    if not any(option.startswith(("-std", "--std")) for option in own):
        options.append("-std=c++20")
    with _mirrored(unit, searched) as folders:
        options += [f"-I{folder}" for folder in (*folders, *_system_folders())]
        encoded = [option.encode() for option in (*options, *own)]
        (status,) = nvrtc.nvrtcCompileProgram(program, len(encoded), encoded)

    def fetch(what: str) -> bytes:
        buffer = b" " * getattr(nvrtc, f"nvrtcGet{what}Size")(program)[1]
        if len(buffer) <= 1:
            return b""
        getattr(nvrtc, f"nvrtcGet{what}")(program, buffer)
        return bytes(buffer)

    log = fetch("ProgramLog").decode(errors="replace").rstrip("\0")
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS:
        return _Output(False, log)
    symbols = tuple(nvrtc.nvrtcGetLoweredName(program, n.encode())[1].decode() for n in names)
    # NVRTC names the unit as if it lay in the working folder.
    ptx = fetch("PTX").decode(errors="replace").rstrip("\0").replace(f'"{Path.cwd()}/', '"')
    cubin = fetch("CUBIN")
    nvrtc.nvrtcDestroyProgram(program)
    return _Output(True, log, ptx, cubin, symbols)
