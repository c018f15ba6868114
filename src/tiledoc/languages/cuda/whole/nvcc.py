"""Compiles a whole file with nvcc, into a shared library, its PTX and its cubin."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tiledoc.languages.cuda import logs, sandbox
from tiledoc.languages.cuda.whole import linking, pytorch, toolkit
from tiledoc.languages.cuda.whole.exports import (
    EXPORTS,
    Program,
    blamed,
    definitions,
    write_exports,
)
from tiledoc.model.binary import Binary, Compiled, Problem
from tiledoc.model.packages import version_of
from tiledoc.model.translation_unit import Unit
from tiledoc.ptx.entries import assembler_errors, read_entries, with_names

_HERE = Path(__file__).parent
_LIBRARY, _SUPPORT = "tiledoc.library.so", "tiledoc.support.o"
#: These only permit more code, and most libraries of kernels need them.
_PERMISSIONS = ("--expt-relaxed-constexpr", "--extended-lambda")
_TARGET_OPTION = re.compile(r"-arch\b|-code\b|-gencode\b|--gpu-(architecture|code)|--generate-code")


def compile_unit(unit: Unit) -> Compiled:
    kernel, source = unit.kernel, Path(sandbox.file_name(unit))
    if stated := next(filter(_TARGET_OPTION.match, kernel.options), None):
        return _refused(f"state the target with :arch:, and remove {stated} from :options:")
    links, is_extension = linking.links_of(kernel), pytorch.is_extension(kernel)
    with sandbox.options_for(unit) as options:
        options = [*_defaults(unit.target, options), *_repeatable(source.name), *options]
        options = [*pytorch.options(kernel), *options] if is_extension else options
        source.write_text(f"{kernel.source.text}\n", "utf-8")
        # nvcc preprocesses for the device unless it is told not to.
        first = _nvcc("-E", "-Xcompiler=-U__CUDA_ARCH__", *options, source)
        if first.returncode:
            return Compiled(None, _problems(unit, first.stderr))
        own = [source.name, sandbox.PRELUDE, *(header.path for _, header in unit.files)]
        found = definitions(first.stdout, own)
        # An extension's own bindings are the way to its host functions.
        found = [each for each in found if each.is_kernel or not is_extension]
        found.sort(key=lambda definition: definition.file != source.name)
        # This is compiled apart from the file, whose options and prelude are not meant for it.
        _nvcc("-c", "-Xcompiler=-fPIC", "-o", _SUPPORT, _HERE / "tiledoc_host.cpp")
        while True:
            exports, code = write_exports(found, kernel.instantiate, first.stdout)
            Path(EXPORTS).write_text(code if exports else "", "utf-8")
            source.write_text(f'{kernel.source.text}\n\n#include "{EXPORTS}"\n', "utf-8")
            files = [source.name, _SUPPORT, *linking.options(links)]
            done = _nvcc("-shared", "-keep", "-Xptxas=-v", "-o", _LIBRARY, *options, *files)
            log = done.stdout + done.stderr
            if not done.returncode or not (refused := blamed(log)):
                break
            # If tiledoc cannot export one function, the rest of the file should still be usable.
            found = [each for position, each in enumerate(found, 1) if position not in refused]
    if done.returncode:
        return Compiled(None, _problems(unit, log))
    if undefined := linking.undefined(log, kernel):
        return Compiled(None, undefined)
    ptx = _kept(source, "ptx").decode(errors="replace").replace(f'"{Path.cwd()}/', '"')
    tools, interface = _versions(), pytorch.interface() if is_extension else ""
    tools += [f"PyTorch {version_of('torch')}"] if is_extension else []
    binary = Binary(
        kernel=kernel.name,
        target=unit.target,
        cubin=_kept(source, "cubin"),
        ptx=ptx,
        entries=tuple(with_names(entry, kernel.source.text) for entry in read_entries(ptx, log)),
        toolchain=", ".join([*tools, *sandbox.libraries_used(unit)]),
        file=source.name,
        host=Program(Path(_LIBRARY).read_bytes(), links, tuple(exports), interface),
        launches_itself=True,
    )
    return Compiled(binary)


def _defaults(target: str, stated: Sequence[str]) -> list[str]:
    level = [] if any(re.fullmatch(r"-O\d|--optimize.*", o) for o in stated) else ["-O2"]
    return [
        f"-gencode=arch={target.replace('sm_', 'compute_')},code={target}",
        "-lineinfo",
        "-Xcompiler=-fPIC",
        f"-I{_HERE}",
        *level,
        *_PERMISSIONS,
        # A toolkit's nvcc can then use a library, such as cuDNN, that only a wheel holds.
        *(f"-Xcompiler=-idirafter,{folder}" for folder in toolkit.wheel_folders("include")),
    ]


def _repeatable(name: str) -> list[str]:
    """Return options that make the same source give the same code.

    Without them, the symbols of an anonymous namespace hold a hash of the scratch folder's path.
    """
    seed = [f"--frandom-seed={name}"] if int(_nvcc_version().partition(".")[0] or 0) >= 13 else []
    return [*seed, *(f"-X{tool}=--orig_src_path_name={name}" for tool in ("cudafe", "cicc"))]


def _nvcc(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return _run(toolkit.find_nvcc() or "nvcc", *arguments)


def _run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    # Messages must be in English to be read. Flags from outside would not be among the inputs.
    ignored = ("NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH")
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    environment |= {"LC_ALL": "C", "TMPDIR": str(Path.cwd())}
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", env=environment
    )


def _kept(source: Path, ending: str) -> bytes:
    """Find a file that ``-keep`` left. Some versions of nvcc put the target in its name."""
    return next((path.read_bytes() for path in Path().glob(f"{source.stem}.*{ending}")), b"")


@cache
def _nvcc_version() -> str:
    return "".join(re.findall(r"release (\d+\.\d+)", _nvcc("--version").stdout))


def _versions() -> list[str]:
    return [f"nvcc {_nvcc_version()}", f"g++ {_run('g++', '-dumpfullversion').stdout.strip()}"]


def _problems(unit: Unit, log: str) -> tuple[Problem, ...]:
    if problems := logs.front_end_errors(log, unit):
        return tuple(problems)
    if problems := assembler_errors(log):
        ptx = _kept(Path(sandbox.file_name(unit)), "ptx").decode(errors="replace")
        return tuple(logs.lead_back(problems, ptx.replace(f'"{Path.cwd()}/', '"'), unit, False))
    if absent := re.search(r"cannot find -l([\w+.-]+)", log):
        return (Problem(linking.no_library(absent[1])),)
    lines = [line for line in log.split("\n") if re.search("error|fatal", line)]
    return (Problem("\n".join(lines[:5]) or log.strip()[-1000:] or "nvcc failed silently"),)


def _refused(message: str) -> Compiled:
    return Compiled(None, (Problem(message),))
