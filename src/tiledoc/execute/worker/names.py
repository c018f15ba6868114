"""The names by which a run reaches its kernels' entry functions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

from tiledoc.execute.errors import LaunchError
from tiledoc.model.diagnostics import suggest


class Function(NamedTuple):
    kernel: str
    name: str
    #: With its parameters' types, which tell overloads apart.
    signature: str
    call: Callable[..., None]


def _squeezed(name: str) -> str:
    return "".join(name.split())


class Kernels:
    """``kernels["ns::f<float, 4>"]``, or ``kernels["KERNEL", "f"]`` where names are equal."""

    def __init__(self, functions: Iterable[Function]) -> None:
        self._functions = list(functions)

    def __getitem__(self, key: str | tuple[str, str]) -> Callable[..., None]:
        kernel, name = key if isinstance(key, tuple) else (None, key)
        among = [f for f in self._functions if kernel is None or f.kernel == kernel.lower()]
        if kernel is not None and not among:
            known = {function.kernel for function in self._functions}
            raise LaunchError(f'this run uses no kernel "{kernel}"{suggest(kernel, known)}')
        found = [f for f in among if _squeezed(name) in map(_squeezed, (f.name, f.signature))]
        if not found:
            names = [function.name for function in among]
            known_names = f"; the entries are {', '.join(names) or 'none'}"
            hint = "; templates need :instantiate:" if "<" in name else ""
            raise LaunchError(f'no entry function is named "{name}"{known_names}{hint}')
        if len(found) > 1:
            overloaded = len({function.kernel for function in found}) < len(found)
            ways = (
                f'kernels["{f.kernel}", "{f.signature if overloaded else f.name}"]' for f in found
            )
            raise LaunchError(f'"{name}" is ambiguous; write {" or ".join(ways)}')
        return found[0].call

    def bare(self) -> dict[str, Callable[..., None]]:
        """Those that have Python names. An ambiguous one is an error only when it is called."""

        def late(name: str, *args: Any, **kwargs: Any) -> None:
            self[name](*args, **kwargs)

        names = [function.name for function in self._functions if function.name.isidentifier()]
        return {
            name: self[name] if names.count(name) == 1 else partial(late, name) for name in names
        }
