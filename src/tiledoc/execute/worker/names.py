"""The names by which a run reaches its kernels' entry functions."""

from __future__ import annotations

import builtins
import pkgutil
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from tiledoc.execute.errors import LaunchError
from tiledoc.model.binary import last_name
from tiledoc.model.diagnostics import suggest
from tiledoc.model.job import Job
from tiledoc.model.variants import comes_from


class Function(NamedTuple):
    kernel: str
    name: str
    #: The name with its parameters' types, which distinguish overloads.
    signature: str
    #: What the name stands for. A kernel that is a Python module may give any object.
    call: Any
    #: Whether a run helper or a Python built-in of the same name takes precedence. A run should
    #: keep tiledoc's ``check`` even if a CUDA file defines its own.
    gives_way: bool = False


def _squeezed(name: str) -> str:
    return "".join(name.split())


class Kernels:
    """A run's ``kernels`` object, which looks up a function by its whole name.

    A run writes ``kernels["ns::f<float, 4>"]``, or ``kernels["KERNEL", "f"]`` if two kernels each
    have an ``f``.
    """

    def __init__(self, functions: Iterable[Function]) -> None:
        self._functions = list(functions)

    def __getitem__(self, key: str | tuple[str, str]) -> Any:
        kernel, name = key if isinstance(key, tuple) else (None, key)
        among = [f for f in self._functions if kernel is None or f.kernel == kernel.lower()]
        among = among or [f for f in self._functions if comes_from(f.kernel, str(kernel).lower())]
        if kernel is not None and not among:
            known = {function.kernel for function in self._functions}
            raise LaunchError(f'this run uses no kernel "{kernel}"{suggest(kernel, known)}')
        found = [f for f in among if _squeezed(name) in map(_squeezed, (f.name, f.signature))]
        found = found or [function for function in among if last_name(function.name) == name]
        if not found:
            names = [function.name for function in among]
            known_names = f"; the entries are {', '.join(names) or 'none'}"
            hint = "; templates need :instantiate:" if "<" in name else ""
            raise LaunchError(f'no entry function is named "{name}"{known_names}{hint}')
        if not _agree(found):
            overloaded = len({function[:2] for function in found}) < len(found)
            ways = (
                f'kernels["{f.kernel}", "{f.signature if overloaded else f.name}"]' for f in found
            )
            raise LaunchError(f'"{name}" is ambiguous; write {" or ".join(ways)}')
        return found[0].call

    def bare(self, taken: Collection[str] = ()) -> dict[str, Any]:
        """Return the functions that have valid Python names.

        An ambiguous name is an error only when it is used. A function in a namespace, or an
        instance of a template, also goes by its last name, unless that name is in ``taken``.
        """
        named: dict[str, list[Function]] = {}
        for function in self._functions:
            if not (function.gives_way and function.name in taken):
                named.setdefault(function.name, []).append(function)
        exact = {*named, *taken}
        for function in self._functions:
            if last_name(function.name) not in exact:
                named.setdefault(last_name(function.name), []).append(function)
        return {
            name: found[0].call if _agree(found) else _Ambiguous(partial(self.__getitem__, name))
            for name, found in named.items()
            if name.isidentifier()
        }


class _Ambiguous:
    """Stands for a name that has several meanings. Any use of it raises the error that says so."""

    def __init__(self, refuse: Callable[[], None]) -> None:
        self._refuse = refuse

    def _use(self, *args: Any, **kwargs: Any) -> Any:
        self._refuse()

    __call__ = __getitem__ = __getattr__ = __iter__ = __bool__ = __index__ = __float__ = _use
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __eq__ = __str__ = _use
    __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = _use


def _agree(found: list[Function]) -> bool:
    """Whether these all mean the same, as when two modules import the same library."""
    first = found[0].call
    constant = isinstance(first, int | float | str)
    return all(f.call is first or (constant and repr(f.call) == repr(first)) for f in found)


def load(job: Job, helpers: Collection[str]) -> Iterator[dict[str, Any]]:
    """Give the names that kernels add before each block: the continued runs, and then this one.

    A later run's kernel may reuse a name, as the next version of a function does.
    """
    waiting = {binary.kernel: binary for binary in job.binaries}
    known: list[Function] = []
    for run in (*job.run.earlier, job.run):
        # A kernel that another one continues has no binary of its own, and comes with that one.
        apart = set(run.kernels) <= {binary.kernel for binary in job.binaries}
        due = [waiting.pop(name) for name in list(waiting) if name in run.kernels or not apart]
        added = [function for b in due for function in pkgutil.resolve_name(b.loader)(b)]
        known += added
        bare = Kernels(added).bare({"kernels", *helpers, *dir(builtins)})
        yield {"kernels": Kernels(known), **bare}
