"""The Python source of a kernel, in the form in which it is sent to a run's process."""

from __future__ import annotations

import linecache
import sys
import traceback
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from tiledoc.execute.worker.state import SCRIPT
from tiledoc.model.translation_unit import Unit

_MAX_VALUE = 24


class Module(NamedTuple):
    #: The code of the blocks that the kernel continues, and then its own.
    text: str
    #: Each of those blocks, as the name of its kernel and its number of lines.
    blocks: tuple[tuple[str, int], ...]
    #: The project's modules that it imports, as the name of each file and its text.
    files: tuple[tuple[str, str], ...]
    #: Whether the text is a whole script, which its run executes.
    is_script: bool = False
    #: If the text is only a copy of a package's function, this names it as ``module:name``.
    target: str = ""

    @classmethod
    def of(cls, unit: Unit) -> Module:
        kernel = unit.kernel
        earlier = [(block.name, len(block.source.lines)) for block in kernel.earlier]
        own = len(kernel.source.lines) - sum(count for _, count in earlier)
        files = ((name, "\n" * (file.first_line - 1) + file.text) for name, file in unit.files)
        blocks = (*earlier, (kernel.name, own))
        return cls(
            kernel.source.text, blocks, tuple(files), kernel.is_script, kernel.setting("object")
        )

    @property
    def name(self) -> str:
        return self.blocks[-1][0]

    @property
    def import_name(self) -> str:
        if self.target:
            return self.target.partition(":")[0].rpartition(".")[2]
        return "__main__" if self.is_script else f"kernel_{self.name.replace('-', '_')}"

    @property
    def file(self) -> str:
        """The module's file.

        It cannot be imported, so a kernel called ``triton`` hides no library.
        """
        return SCRIPT if self.is_script else f"{self.name}.kernel.py"

    def place(self, line: int) -> tuple[str, int]:
        """Return the kernel that a line of the text belongs to, and its number there."""
        for name, count in self.blocks[:-1]:
            if line <= count:
                return name, line
            line -= count
        return self.name, line

    def lines_of(self, kernel: str) -> tuple[int, ...]:
        """Map each line of the text, from 0, to its number in this kernel, or to 0 if another's."""
        places = ((name, line) for name, count in self.blocks for line in range(1, count + 1))
        return (0, *(line if name == kernel else 0 for name, line in places))

    def create(self) -> ModuleType:
        """Create an empty module for the text, and write its files to the working folder.

        Compilers of Python read a function's source again, so it has to be in a real file.
        """
        for name, text in (*self.files, (self.file, self.text)):
            if not Path(name).exists():
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(f"{text}\n", "utf-8")
        linecache.cache[self.file] = (0, None, f"{self.text}\n".splitlines(True), self.file)
        module = ModuleType(self.import_name)
        module.__file__ = str(Path(self.file).absolute())
        sys.modules[module.__name__] = module
        return module

    def code(self) -> CodeType:
        return compile(self.text, self.file, "exec", dont_inherit=True)

    def line_in(self, error: BaseException) -> int:
        """Return the last line of the text that an exception passed through, or 0 if none."""
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if Path(frame.f_code.co_filename).name == self.file]
        return lines[-1] if lines else 0


def brief(value: Any) -> str:
    """Format a constant briefly. A function or a layout is shown by its name alone."""
    value = getattr(value, "value", value)
    text = str(getattr(value, "__name__", value)) or '""'
    return text if len(text) <= _MAX_VALUE else f"{text[:_MAX_VALUE].partition('(')[0]}…"


def causes(error: BaseException | None) -> list[BaseException]:
    """Yield an exception, and then each one that it was raised from."""
    chain: list[BaseException] = []
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__
    return chain
