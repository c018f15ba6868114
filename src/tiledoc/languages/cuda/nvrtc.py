"""Compiles CUDA C++ with NVRTC. Importing this loads the compiler, once for all later forks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cuda.bindings import nvjitlink, nvrtc
from cuda.pathfinder import find_nvidia_header_directory

from tiledoc import languages
from tiledoc.languages.cuda import logs, sandbox
from tiledoc.languages.cuda.shims import headers_for, unambiguous
from tiledoc.languages.cuda.whole.linking import first_use
from tiledoc.languages.cuda.whole.toolkit import wheel_folders
from tiledoc.languages.ptx.assembler import fetch
from tiledoc.model.binary import Binary, Compiled, Entry, Problem, Stage
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source, mask_comments
from tiledoc.model.translation_unit import Unit
from tiledoc.ptx import entries
from tiledoc.ptx.entries import assembler_errors, demangle
from tiledoc.support import child

_PROBE = "tiledoc_signature"
_RELOCATABLE = re.compile(r"(-rdc|--relocatable-device-code)=true|-dc|--device-c")
#: These errors mean that the kernel uses a name which nvcc would have provided. See
#: tiledoc_habits.h.
_HABITUAL = re.compile(
    r'identifier "(u(int|short|long)|u?int\w+_t|NULL|INFINITY|NAN|M_\w+|(FLT|DBL|U?INT)_\w+'
    r'|CUtensorMap)" is undefined'
)


class _Output(NamedTuple):
    ok: bool
    log: str
    ptx: str = ""
    cubin: bytes = b""
    #: The symbol of each name expression.
    symbols: tuple[str, ...] = ()


def _warm_up() -> None:
    """Compile something once, so that forks need not repeat NVRTC's first-time set-up."""
    source = Source("__global__ void nothing() {}", "/nothing")
    compile_cuda(Unit(Kernel("warm-up", "cuda", source, (), Location("", 1)), "sm_80"))


def compile_generated(unit: Unit, cuda: str, origins: tuple[int, ...]) -> Compiled:
    """Compile the CUDA C++ that another language generated.

    For each line of that CUDA, ``origins`` gives the kernel's line that it came from.
    """
    kernel = unit.kernel._replace(
        source=Source(cuda, unit.kernel.source.path), folders=(), instantiate=(), settings=()
    )
    binary, problems = compile_cuda(unit._replace(kernel=kernel, files=()), generated=True)
    if binary:
        return Compiled(binary._replace(origins=origins, stages=(Stage("cuda", cuda, origins),)))
    where = f"in the CUDA that {languages.get(kernel.language).title} generated"
    lines = dict(enumerate(origins, 1))
    return Compiled(None, tuple(Problem(f"{where}: {m}", lines.get(n, 0)) for m, n, _ in problems))


def compile_cuda(unit: Unit, *, generated: bool = False) -> Compiled:
    """Compile a unit with NVRTC. ``generated`` says that another compiler wrote its source."""
    if unit.kernel.setting("link"):
        return Compiled(None, (Problem(':link: is for host code, so add ":compiler: nvcc"'),))
    while True:
        output = _nvrtc(unit, unit.kernel.source.text, unit.target, unit.kernel.instantiate)
        if output.ok:
            break
        more = [flag for flag in _remedies(unit, output.log) if flag not in unit.kernel.options]
        if not more:
            return Compiled(None, tuple(_problems(unit, output.log, generated)))
        unit = unit._replace(kernel=unit.kernel._replace(options=(*unit.kernel.options, *more)))
    if any(map(_RELOCATABLE.fullmatch, unit.kernel.options)):
        linked = link(output.cubin, unit)
        if isinstance(linked, Problem):
            return Compiled(None, (linked,))
        output = output._replace(cubin=linked)
    found = entries.read_entries(output.ptx, output.log)
    written = dict(zip(output.symbols, unit.kernel.instantiate, strict=True))
    found = tuple(
        entries.with_names(
            entry._replace(name=written.get(entry.symbol, entry.name)), unit.kernel.source.text
        )
        for entry in found
    )
    version = "NVRTC {}.{}".format(*nvrtc.nvrtcVersion()[1:])
    binary = Binary(
        kernel=unit.kernel.name,
        target=unit.target,
        cubin=output.cubin,
        ptx=output.ptx,
        entries=_with_types(unit, found) if unit.typed else found,
        toolchain=", ".join([version, *sandbox.libraries_used(unit)]),
        file=sandbox.file_name(unit),
    )
    return Compiled(binary)


def _remedies(unit: Unit, log: str) -> Iterator[str]:
    """Return options for another try, if NVRTC has refused code that nvcc would accept.

    They are not given at first, since they slow compiling and could clash with a kernel's names.
    """
    if _HABITUAL.search(log):
        yield "--pre-include=tiledoc_habits.h"
    if re.search(r'namespace "std" has no member|\bstd::.*\n *\^', log):
        yield from (f"--pre-include={name}" for name in ("algorithm", "cmath", "limits"))
    yield from (f"--pre-include={name}" for name in unambiguous(log))
    if re.search(r'identifier "cuda[A-Z]\w+" is undefined', log):
        yield "--pre-include=cuda_device_runtime_api.h"
    # Libraries such as CuTe declare host functions beside their device code.
    places = re.findall(r"(?m)^(.*?)\(\d+\): error.*(?:JIT mode|namespace scope)", log)
    if any(Path(place).name != sandbox.file_name(unit) for place in places):
        yield "-default-device"


def _problems(unit: Unit, log: str, generated: bool) -> list[Problem]:
    if problems := logs.front_end_errors(log, unit):
        return logs.for_host_code(problems, unit)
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
                function = entries.demangle(symbol).partition("<")[2].rpartition(">")[0].strip()
                typed[entry.symbol] = entries.with_types(
                    entry, entries.split_signature(function)[1]
                )
            return tuple(typed.get(entry.symbol, entry) for entry in found)
    return found


def _front_end(unit: Unit, text: str, names: Sequence[str]) -> _Output:
    return _nvrtc(unit, text, unit.target.replace("sm_", "compute_"), names)


@cache
def _system_folders() -> list[str]:
    # In CUDA 12, the headers under crt/ are in nvcc's package.
    found = dict.fromkeys(map(find_nvidia_header_directory, ("cudart", "cccl", "nvcc")))
    return [str(Path(__file__).with_name("include")), *filter(None, found)]


def _nvrtc(unit: Unit, text: str, arch: str, names: Sequence[str]) -> _Output:
    # A project's own header takes precedence over a stand-in of the same name.
    own = {name for name, _ in unit.files}
    shims = {n: header for n, header in headers_for(unit.kernel.options).items() if n not in own}
    _, program = nvrtc.nvrtcCreateProgram(
        text.encode() + b"\n",
        sandbox.file_name(unit).encode(),
        len(shims),
        [header.encode() for header in shims.values()],
        [name.encode() for name in shims],
    )
    for name in names:
        nvrtc.nvrtcAddNameExpression(program, name.encode())
    options = [f"--gpu-architecture={arch}", "-lineinfo", "--ptxas-options=-v"]
    # NVRTC has had a cache of its own, and this option, since 12.9.
    options += ["--no-cache"] if nvrtc.nvrtcVersion()[1:] >= (12, 9) else []
    with sandbox.options_for(unit) as stated:
        options += [*stated, *(f"-I{folder}" for folder in _system_folders())]
        encoded = [option.encode() for option in options]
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


def link(cubin: bytes, unit: Unit) -> bytes | Problem:
    linker = nvjitlink.create(1, [f"-arch={unit.target}"])
    try:
        nvjitlink.add_data(linker, nvjitlink.InputType.CUBIN, cubin, len(cubin), unit.kernel.name)
        for runtime in (folder / "libcudadevrt.a" for folder in wheel_folders("lib")):
            if runtime.exists() and b"cudaCDP" in cubin:  # It launches kernels itself.
                nvjitlink.add_file(linker, nvjitlink.InputType.LIBRARY, str(runtime))
        nvjitlink.complete(linker)
    except nvjitlink.nvJitLinkError as error:
        log = fetch(linker, "error_log").decode(errors="replace").strip("\0\n")
        if undefined := re.search(r"Undefined reference to '(\w+)'", log):
            symbol = demangle(undefined[1])
            return Problem(f"{symbol} is used but not defined", first_use(symbol, unit.kernel))
        return Problem(log or str(error))
    return fetch(linker, "linked_cubin")


def compile_unit(unit: Unit) -> Compiled:
    compiled = compile_cuda(unit)
    if compiled.binary:
        child.offer_reuse()
    return compiled


_warm_up()
