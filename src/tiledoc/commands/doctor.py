"""The ``tiledoc doctor`` command, which says what this machine can do."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc import __version__, languages
from tiledoc.commands import selecting
from tiledoc.compile.compiler import Compiler
from tiledoc.execute import devices
from tiledoc.execute.errors import NoGPUError
from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.sanitizer import find_sanitizer
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import how_to_install, versions
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.project.pipeline import run_once

HELP = "say what this machine can do, and what to install for the rest"
_WIDTH = 25
_HERE = Location("doctor", 1)
_CODE = Source("__global__ void seven(int* y) { *y = 7; }", "doctor")
_KERNEL = Kernel("doctor", "cuda", _CODE, ("sm_75",), _HERE)
_SCRIPT = Source('y = output(1, "int32")\nseven(y, grid=1, block=1)\ncheck(y, [7])', "doctor")


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)


def run(args: Namespace) -> int:
    print(f"tiledoc {__version__}, Python {sys.version.split()[0]}, {sys.platform}")
    abilities: dict[str, Callable[[], str]] = {
        "build from records": lambda: _packages("", "sphinx"),
        **dict(_compilers()),
        "list SASS": lambda: _packages("compile", "nvidia-cuda-nvdisasm"),
        "execute runs": _execute,
        "see libraries' launches": lambda: _packages("gpu", "cupti-python"),
        "sanitize": _sanitize,
        "profile": _profile,
        "document headers": lambda: _packages("headers", "tree-sitter-cuda", "pygraphviz"),
        "test diagrams": lambda: _packages("browser", "playwright"),
    }
    for name, probe in abilities.items():
        try:
            print(f"yes  {name:<{_WIDTH}} {probe()}", flush=True)
        except (InputError, NoGPUError) as error:
            print(f"no   {name:<{_WIDTH}} {error}", flush=True)
    if find_spec("sphinx") and ((args.conf_dir or args.source) / "conf.py").is_file():
        kernels = selecting.read(args).kernels.values()
        able = sum(not languages.get(kernel.language).missing(kernel) for kernel in kernels)
        print(f"This machine can compile {able} of the project's {len(kernels)} kernels.")
    return 0


def _packages(extras: str, *names: str) -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return ", ".join(f"{name} {version(name)}" for name in names)
    except PackageNotFoundError:
        raise InputError(how_to_install(*extras.split())) from None


def _compilers() -> Iterator[tuple[str, Callable[[], str]]]:
    for name in languages.names():
        try:
            language = languages.get(name)
        except InputError as error:
            print(f"no   {'compile ' + name:<{_WIDTH}} {error}")
            continue
        for what, (text, settings) in (language.probes() or {language.title: ("", {})}).items():
            source, options = Source(text, "doctor"), tuple(sorted(settings.items()))
            kernel = Kernel("doctor", name, source, ("sm_80",), _HERE, settings=options)
            yield f"compile {what}", partial(_compile, kernel)


def _compile(kernel: Kernel) -> str:
    language = languages.get(kernel.language)
    if missing := language.missing(kernel):
        raise InputError(f"it needs {missing}")
    if fault := language.missing_to_run():
        raise InputError(fault)
    if not kernel.source.text:
        own = _packages("", *language.runs_with)
        return ", ".join(filter(None, [*versions(*language.requires), own])) or "needs no package"
    with TemporaryDirectory() as cache:
        [compiled] = Compiler(Path(cache)).compile([(kernel, "sm_80")])
    if not compiled or not compiled.binary:
        raise InputError(compiled.log if compiled else "it has no compiler")
    return compiled.binary.toolchain


def _execute() -> str:
    try:
        gpus = devices.find_gpus()
    except NoGPUError as error:
        if error.present:
            raise
        raise NoGPUError(f"{error}; on one that has, {how_to_install('gpu')}") from None
    record = run_once(Run("doctor", ("doctor",), _SCRIPT, _HERE), [_KERNEL])
    if record.failure:
        raise InputError(record.failure.message)
    return ", ".join(f"{gpu.name} ({gpu.arch})" for gpu in gpus)


def _sanitize() -> str:
    program = find_sanitizer()
    devices.find_gpus()
    return program


def _profile() -> str:
    devices.find_gpus()
    run = Run("doctor", ("doctor",), _SCRIPT, _HERE, asks=(("profile", ()),))
    profile = PROFILER.of(run_once(run, [_KERNEL]))
    if not profile or profile.problem:
        raise InputError(profile.problem if profile else "runs cannot be executed")
    return f"Nsight Compute {profile.version}"
