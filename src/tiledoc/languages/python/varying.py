"""How the names of ``:vary:`` reach a kernel that is written in Python: as its constants."""

from __future__ import annotations

import re
from collections.abc import Collection

from tiledoc.languages.imports import names_of
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.variants import Values, in_python


def with_constants(kernel: Kernel, values: Values, constexprs: Collection[str] = ()) -> Kernel:
    """Have the kernel continue a block that defines the names which it reads.

    Its own text stays as it is, so its lines keep their numbers. The names in ``constexprs`` become
    values of ``triton.language.constexpr``.
    """
    bound, unbound = names_of(kernel.source)
    read = {*unbound, *re.findall(r"\w+", " ".join(value for _, value in kernel.settings))}
    read |= set(re.findall(r"\w+", kernel.source.text) if bound is None else ())
    lines = ["import triton.language"] if constexprs else []
    for name, value in values:
        # A function that is used in place has its own module's globals.
        if name in (bound or ()) or (kernel.package and name in unbound):
            problem = f":vary: gives {name} its value, so this kernel may not define it"
            raise InputError(problem, kernel.location)
        if name in constexprs:
            lines.append(f"{name} = triton.language.constexpr({in_python(value)!r})")
        elif name in read:
            lines.append(f"{name} = {in_python(value)!r}")
    if not lines or kernel.package:
        return kernel
    source = kernel.source._replace(text="\n".join(lines))
    block = Kernel(
        f"{kernel.name}--values", kernel.language, source, kernel.targets, kernel.location
    )._replace(folders=kernel.folders, is_continued=True)
    return kernel._replace(
        continues=(block.name, *kernel.continues), earlier=(block, *kernel.earlier)
    )
