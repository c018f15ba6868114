"""Compiles what the cache lacks: TIRx is lowered first, then all goes to NVRTC or nvJitLink."""

from __future__ import annotations

import pickle
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tiledoc.compile import Compiler, Order
from tiledoc.model.binary import Compiled, Problem
from tiledoc.model.unit import Unit
from tiledoc.processes.supervisor import ServerError, Supervisor, Task, cpu_count
from tiledoc.project.files import write_atomically
from tiledoc.project.inputs import include_options

if TYPE_CHECKING:
    from tiledoc.languages.tirx.plan import Lowered

LOWER_SECONDS = 60
COMPILE_SECONDS = 300
Work = dict[int, Order]
_TARGET = "tiledoc.languages.cuda.compiling:compile_unit"
_started: list[Supervisor] = []


def start_early() -> None:
    """Let the compilers load while the caller does other work. End with `stop_unused`."""
    _started.append(Supervisor(_TARGET))


def stop_unused() -> None:
    while _started:
        _started.pop().close()


def compile_all(compiler: Compiler, work: Work) -> Iterator[tuple[int, Compiled, bool]]:
    """Each answer, and whether it may be cached: a crash or a time-out may not recur."""
    with _started.pop() if _started else Supervisor(_TARGET) as supervisor:
        tirx = {index: order for index, order in work.items() if order.kernel.language == "tirx"}
        lowered: dict[int, Lowered] = {}
        for index, answer in _lower_all(compiler, tirx) if tirx else ():
            if isinstance(answer, str):
                yield index, _refused(f"lowering TIRx {answer}"), False
            elif answer.problems:
                yield index, Compiled(None, answer.problems), True
            else:
                lowered[index] = answer
        tasks = {
            index: Task(_unit(compiler, order, lowered.get(index)), COMPILE_SECONDS, shareable=True)
            for index, order in work.items()
            if index in lowered or index not in tirx
        }
        for index, compiled in _each(compiler, "compiling", supervisor, tasks):
            if isinstance(compiled, str):
                yield index, _refused(f"the compiler {compiled}"), False
            else:
                yield index, _with_tirx(compiled, lowered.get(index)), True


def _refused(message: str) -> Compiled:
    return Compiled(None, (Problem(message),))


def _each(
    compiler: Compiler, doing: str, supervisor: Supervisor, tasks: dict[int, Task]
) -> Iterator[tuple[int, Any]]:
    """Each task's value or, as a string, why there is none."""
    keys, left, reported = list(tasks), set(tasks), time.monotonic()
    compiler.progress(f"tiledoc: {doing} {len(keys)} kernel{'s' * (len(keys) != 1)}")
    try:
        for position, outcome in supervisor.map(list(tasks.values()), cpu_count()):
            left.remove(keys[position])
            last_words = outcome.output.strip().rpartition("\n")[2]
            yield keys[position], f"{outcome.died} {last_words}" if outcome.died else outcome.value
            if left and time.monotonic() - reported > 2:
                compiler.progress(f"tiledoc: {doing} [{len(keys) - len(left)}/{len(keys)}]")
                reported = time.monotonic()
    except ServerError as error:
        yield from ((key, f'could not start ({error}); see "tiledoc doctor"') for key in left)


def _lower_all(compiler: Compiler, work: Work) -> Iterator[tuple[int, Lowered | str]]:
    from tiledoc.languages.tirx.plan import Request

    paths = {i: compiler.cache / "lowered" / compiler.key(*order[:2]) for i, order in work.items()}
    tasks = {}
    for index, (kernel, target, _) in work.items():
        if paths[index].exists():
            yield index, pickle.loads(paths[index].read_bytes())
        else:
            modules = {n: p.read_bytes() for n, p in compiler.scanner.includes(kernel).items()}
            tasks[index] = Task(
                Request(kernel.source.text, target, modules), LOWER_SECONDS, modules
            )
    if tasks:
        # Lowering is the same on every machine: TIRx must find no GPU, and must not compile the
        # CUDA itself, as it would wherever there is a driver.
        hidden = {"CUDA_VISIBLE_DEVICES": "", "TVM_TIRX_COMPILE_FORCE_FALLBACK": "1"}
        with Supervisor("tiledoc.languages.tirx.lowering:lower", hidden) as supervisor:
            for index, answer in _each(compiler, "lowering", supervisor, tasks):
                if not isinstance(answer, str):
                    write_atomically(paths[index], pickle.dumps(answer))
                yield index, answer


def _unit(compiler: Compiler, order: Order, lowered: Lowered | None) -> Unit:
    kernel, target, typed = order
    if lowered:
        options = (*lowered.options, *kernel.options)
        return Unit(kernel.name, "cuda", lowered.cuda, target, options, typed=typed, generated=True)
    folders, forced, rest = include_options(kernel, compiler.scanner.root)
    return Unit(
        kernel.name,
        kernel.language,
        kernel.source.text,
        target,
        (*rest, *(f"--pre-include={name}" for name in forced)),
        kernel.instantiate,
        tuple(map(str, folders)),
        typed,
        tuple(map(compiler.scanner.source, compiler.scanner.includes(kernel).values())),
    )


def _with_tirx(compiled: Compiled, lowered: Lowered | None) -> Compiled:
    """Lead the answer for generated CUDA back to the TIRx kernel."""
    if not lowered:
        return compiled
    if compiled.binary:
        from importlib.metadata import version

        toolchain = f"{compiled.binary.toolchain}, TIRx {version('apache-tvm-tirx')}"
        return Compiled(
            compiled.binary._replace(
                cuda=lowered.cuda, plans=lowered.plans, origins=lowered.origins, toolchain=toolchain
            )
        )
    origins = dict(enumerate(lowered.origins, 1))
    problems = (
        Problem(f"in the CUDA that TIRx generated: {message}", origins.get(line, 0))
        for message, line, _ in compiled.problems
    )
    return Compiled(None, tuple(problems))
