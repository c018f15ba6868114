"""Acts on a module as soon as a run imports it, so that runs which do not import it pay nothing."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

Action = Callable[[ModuleType], None]


class _Finder:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Action]] = {}
        self._searching: set[str] = set()

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        """Return the other finders' spec, with a loader that also calls the actions."""
        if name not in self.waiting or name in self._searching:
            return None
        self._searching.add(name)
        try:
            spec: Any = find_spec(name)
        finally:
            self._searching.remove(name)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            for action in self.waiting.pop(name, ()):
                action(module)

        spec.loader.exec_module = execute_and_act
        return spec  # type: ignore[no-any-return]


_finder = _Finder()


def on_import(name: str, action: Action) -> None:
    """Call ``action`` with the module: now if it is loaded, and otherwise once it is."""
    if name in sys.modules:
        action(sys.modules[name])
        return
    _finder.waiting.setdefault(name, []).append(action)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
