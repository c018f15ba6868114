"""Resolves ``:continues:``, by which a kernel or a run builds on earlier blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from tiledoc import languages
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run

Block = TypeVar("Block", Kernel, Run)
T = TypeVar("T")
#: The most blocks that one block can build on, directly or through others.
MAX_EARLIER = 100


def continued_kernel(kernel: Kernel, kernels: Mapping[str, Kernel]) -> Kernel:
    """Return the kernel with its ``earlier`` blocks. Raise `InputError` if it cannot use them."""

    def find(name: str) -> Kernel:
        if name not in kernels:
            raise InputError(f':continues: no kernel is named "{name}"{suggest(name, kernels)}')
        first, second = (languages.get(each.language) for each in (kernel, kernels[name]))
        if first.syntax is not second.syntax:
            raise InputError(f":continues: {first.title} cannot continue {name}, in {second.title}")
        return kernels[name]

    return kernel._replace(earlier=_earlier(kernel, find))


def continued_run(run: Run, runs: Mapping[str, Run], kernels: Mapping[str, Kernel]) -> Run:
    """Return the run with its ``earlier`` runs, and with every kernel and file that those use.

    If ``:continues:`` names something that is not a run, it may be a kernel, which the run then
    uses.
    """

    def with_kernels(block: Run) -> Run:
        named = [n for n in block.continues if n in kernels and (n not in runs or n == block.name)]
        others = tuple(name for name in block.continues if name not in named)
        return block._replace(kernels=_once([*block.kernels, *named]), continues=others)

    def find(name: str) -> Run:
        if name not in runs:
            known = [*runs, *kernels]
            raise InputError(f':continues: no run is named "{name}"{suggest(name, known)}')
        if runs[name].expect:
            raise InputError(f":continues: run {name} fails on purpose, so it cannot be continued")
        if runs[name].vary:
            raise InputError(f":continues: run {name} has :vary:, so it cannot be continued")
        return with_kernels(runs[name])

    run = with_kernels(run)
    earlier = _earlier(run, find)
    blocks = (run, *earlier)
    used = [name for block in blocks for name in block.kernels]
    before = [each.name for name in used if name in kernels for each in kernels[name].earlier]
    return run._replace(
        earlier=(*run.earlier, *earlier),
        # The earlier runs execute again, so it needs their time as well as its own.
        timeout=sum(block.timeout for block in blocks),
        kernels=_once([*used, *before]),
        folders=_once(folder for block in blocks for folder in block.folders),
        data=_once(name for block in blocks for name in block.data),
    )


def _earlier(block: Block, find: Callable[[str], Block]) -> tuple[Block, ...]:
    """List every block that this one builds on, once each, with dependencies first."""
    done: dict[str, Block] = {}
    _visit(block, [block.name], find, done)
    return tuple(done.values())


def _visit(
    block: Block, path: list[str], find: Callable[[str], Block], done: dict[str, Block]
) -> None:
    name: str
    for name in block.continues:
        if name in path:
            cycle = " continues ".join([*path[path.index(name) :], name])
            raise InputError(f":continues: goes round in a circle: {cycle}")
        if name not in done:
            if len(path) + len(done) > MAX_EARLIER:
                raise InputError(f":continues: reaches more than {MAX_EARLIER} blocks")
            _visit(find(name), [*path, name], find, done)
            done[name] = find(name)


def _once(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))
