"""Resolves ``:vary:``, by making an ordinary run, with ordinary kernels, of each combination.

No later stage needs to know that these were ever one block.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from tiledoc import languages
from tiledoc.languages.imports import names_of
from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.variants import Values, Variant, combinations


def variants_of(run: Run) -> Iterator[Run]:
    """Make a run of each combination. These still name the kernels as they were written."""
    for values in combinations(run.vary):
        variant = Variant(run.name, values)
        own = run._replace(name=variant.name, variant=variant)
        for chosen, expect in run.invalid:
            if set(chosen) <= set(values):
                # There is nothing to profile or trace in a run that fails.
                own = own._replace(expect=expect, asks=())
        yield own


def check_names(run: Run, kernels: Mapping[str, Kernel], scanner: Scanner) -> None:
    """Refuse a name whose values could change nothing, as every variant would then be the same."""
    blocks = (*run.earlier, run)
    texts = [block.source.text for block in blocks]
    for kernel in map(kernels.__getitem__, run.kernels):
        texts += [kernel.source.text, *kernel.options, *kernel.instantiate]
        texts += [value for _, value in kernel.settings]
        texts += [scanner.source(path).text for path in scanner.includes(kernel).values()]
    words = set(re.findall(r"\w+", "\n".join(texts)))
    assigned = {name: block for block in blocks for name in names_of(block.source).bound or ()}
    for name, _ in run.vary:
        if name in assigned:
            raise InputError(f":vary: gives {name} its value, so run {assigned[name].name} may not")
        if name not in words:
            raise InputError(f":vary: names {name}, which neither the run nor its kernels use")


def with_kernels(run: Run, kernels: dict[str, Kernel], scanner: Scanner) -> Run:
    """Give a variant the kernels for its values, and add those to ``kernels``."""
    assert run.variant
    made: dict[str, Kernel] = {}
    for kernel in sorted(map(kernels.__getitem__, run.kernels), key=lambda k: len(k.earlier)):
        own = made[kernel.name] = _kernel(kernel, run.variant.values, made, scanner)
        for block in (*own.earlier, own):
            if kernels.setdefault(block.name, block).digest != block.digest:
                raise InputError(f'two different kernels are named "{block.name}"')

    def renamed(block: Run) -> Run:
        used = [made[name] for name in block.kernels]
        blocks = [*used, *(earlier for kernel in used for earlier in kernel.earlier)]
        return block._replace(kernels=tuple(dict.fromkeys(each.name for each in blocks)))

    return renamed(run)._replace(earlier=tuple(map(renamed, run.earlier)))


def _kernel(kernel: Kernel, values: Values, made: Mapping[str, Kernel], scanner: Scanner) -> Kernel:
    """Return a kernel's variant. Combinations that differ only in other names share one."""
    language = languages.get(kernel.language)
    before = [made[block.name] for block in kernel.earlier]
    inherited = {pair for block in before if block.variant for pair in block.variant.values}
    own = {pair for pair in values if language.depends_on(kernel, pair[0], scanner)}
    if not (used := tuple(pair for pair in values if pair in own | inherited)):
        return kernel
    variant = Variant(kernel.name, used)
    kernel = kernel._replace(
        name=variant.name,
        variant=variant,
        continues=tuple(made[name].name for name in kernel.continues),
        earlier=tuple({b.name: b for block in before for b in (*block.earlier, block)}.values()),
    )
    return language.with_values(kernel, tuple(sorted(own)), scanner)
