"""A kernel that continues others is compiled as one text, with their code before its own."""

from __future__ import annotations

from tiledoc.model.binary import Compiled, Problem, with_lines
from tiledoc.model.kernel import Kernel


def joined(kernel: Kernel) -> Kernel:
    """Combine the code, options and folders of the earlier blocks with those of this kernel."""
    if not kernel.earlier:
        return kernel
    blocks = (*kernel.earlier, kernel)
    # A block's options stay together, as some flags take the next word as their value.
    options = dict.fromkeys(block.options for block in blocks)
    return kernel._replace(
        source=kernel.source._replace(text="\n".join(block.source.text for block in blocks)),
        folders=tuple(dict.fromkeys(f for block in reversed(blocks) for f in block.folders)),
        options=tuple(word for words in options for word in words),
        instantiate=tuple(dict.fromkeys(name for block in blocks for name in block.instantiate)),
    )


def led_back(compiled: Compiled, kernel: Kernel) -> Compiled:
    """Take the result of compiling `joined`, and renumber each line within its own block."""
    if not kernel.earlier:
        return compiled
    places = [
        (block, line)
        for block in (*kernel.earlier, kernel)
        for line in range(1, len(block.source.lines) + 1)
    ]

    def located(problem: Problem) -> Problem:
        if problem.path or not problem.line:
            return problem
        block, line = places[min(problem.line, len(places)) - 1]
        if block is kernel:
            return problem._replace(line=line)
        path, line = block.source.at(line)
        return problem._replace(line=line, path=path)

    own = (0, *(line if block is kernel else 0 for block, line in places))
    binary = compiled.binary and with_lines(compiled.binary, own)
    return Compiled(binary, tuple(map(located, compiled.problems)))
