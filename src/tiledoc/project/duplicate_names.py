"""Kernels and runs that share a name. Only the first is compiled or executed.

A result must never appear under code that it does not belong to, so a run that could mean
another kernel than the first is not run at all.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Generic, TypeVar

from tiledoc.languages.scanner import Scanner
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.project.inputs import inputs_of

Named = TypeVar("Named", Kernel, Run)


class Names(Generic[Named]):
    def __init__(self, items: Iterable[Named], scanner: Scanner) -> None:
        self.first: dict[str, Named] = {}
        self.diagnostics: list[Diagnostic] = []
        #: For each name, the later ones whose code differs from the first one's.
        self._rivals: dict[str, list[Named]] = {}
        for item in items:
            first = self.first.setdefault(item.name, item)
            if first is item:
                continue
            noun = type(item).__name__.lower()
            if differs := _contents(first, scanner) != _contents(item, scanner):
                self._rivals.setdefault(item.name, []).append(item)
            is_repeat = not differs and first.location.may_repeat(item.location)
            if first.location != item.location and not is_repeat:
                taken = f'the {noun} name "{item.name}" is taken at {first.location}'
                self._warn(item, f"{taken}; give this one another :name:")
            # A file that two pages include holds one kernel, unless they find different files.
            elif differs:
                folders = f"{first.folders[0].name}/ and {item.folders[0].name}/"
                problem = f'pages in {folders} include the {noun} "{item.name}"'
                self._warn(item, f"{problem}, but find different files for it; keep one of each")

    def _warn(self, item: Named, problem: str) -> None:
        self.diagnostics.append(Diagnostic(item.location, "name", problem))

    def check(self, name: str, run: Run) -> None:
        """Raise an error unless the run clearly means the first kernel of this name."""
        if rivals := self._rivals.get(name):
            here, first = run.location.path, self.first[name]
            if isinstance(first, Run):  # A later run with a place of its own says that it failed.
                unclear = any(rival.location.may_repeat(first.location) for rival in rivals)
            else:
                unclear = first.location.path != here or any(
                    r.location.path == here for r in rivals
                )
            if unclear:
                noun = type(first).__name__.lower()
                raise InputError(f'two different {noun}s are named "{name}"')


def _contents(item: Kernel | Run, scanner: Scanner) -> object:
    try:
        if isinstance(item, Run):
            return inputs_of(scanner, item, ())
        return item.digest, [*map(scanner.digest, scanner.includes(item).values())]
    except InputError as error:
        return str(error)
