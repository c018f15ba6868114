"""A binary: a kernel compiled for one target."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

#: How the routines start that the assembler adds, such as the slow path of a division.
HELPER = "__cuda_"


class Param(NamedTuple):
    """One parameter of an entry function."""

    name: str
    #: ``u64``, ``f32`` and so on; ``b8`` for a struct.
    ptx_type: str
    size: int
    #: The C++ type, such as ``const float*``. It is empty for PTX, and until a run needs it.
    cpp_type: str = ""


class Entry(NamedTuple):
    """A ``__global__`` function, and the resources that ptxas gave it."""

    #: The name by which a run calls it, such as ``scale`` or ``ns::f<float, 4>``.
    name: str
    #: Its mangled name in the cubin.
    symbol: str
    params: tuple[Param, ...]
    registers: int = 0
    shared_bytes: int = 0
    stack_bytes: int = 0
    #: This is None if the compiler did not report it.
    spill_store_bytes: int | None = 0
    spill_load_bytes: int | None = 0

    @property
    def signature(self) -> str:
        """The name with its parameters' types, which tell overloads apart."""
        return f"{self.name}({', '.join(param.cpp_type for param in self.params)})"


class Stage(NamedTuple):
    """Code that a compiler makes on its way to PTX, such as the CUDA C++ of a TIRx kernel."""

    #: The name of its listing.
    name: str
    text: str
    #: For each line of the text, the kernel's line that it came from, or 0 if that is unknown.
    origins: tuple[int, ...]


class Sass(NamedTuple):
    """One machine instruction."""

    #: The offset in bytes from the start of its function, which is how a profiler names it.
    address: int
    text: str
    #: The labels by which other instructions jump here.
    labels: tuple[str, ...]
    #: The line of the binary's PTX that it was assembled from; 0 where that is unknown.
    ptx_line: int
    #: The kernel's lines that it came from: the statement, and then each call that inlined it. This
    #: is empty if they are unknown.
    origins: tuple[int, ...]


class Routine(NamedTuple):
    """The machine code of one function."""

    symbol: str
    instructions: tuple[Sass, ...]

    def parts(self) -> list[Routine]:
        """Split off the routines that stand behind a function's own code.

        A helper has no rows in the line tables, so it would seem to come from the line before it.
        """
        parts: list[tuple[str, list[Sass]]] = [(self.symbol, [])]
        for each in self.instructions:
            # A routine's label is "$caller$routine", and that of a branch is ".L_x_1".
            if label := next((label for label in each.labels if label.count("$") > 1), ""):
                parts.append((label.rpartition("$")[2], []))
            is_added = parts[-1][0].startswith(HELPER)
            parts[-1][1].append(each._replace(ptx_line=0, origins=()) if is_added else each)
        return [Routine(symbol, tuple(code)) for symbol, code in parts]


class Binary(NamedTuple):
    """A kernel that has been compiled for one target.

    Its line numbers count from the kernel's first line, so it stays valid when the kernel moves.
    """

    kernel: str
    target: str
    cubin: bytes
    ptx: str
    entries: tuple[Entry, ...]
    #: The compiler and its version, such as ``NVRTC 13.0``.
    toolchain: str
    #: What ``.file`` in the PTX, and the cubin's line table, call the compiled text.
    #: Empty if the kernel is the PTX itself.
    file: str
    #: If the compiled text was generated, this gives the kernel's line for each of its lines, or 0
    #: where there is none.
    origins: tuple[int, ...] = ()
    stages: tuple[Stage, ...] = ()
    #: Whatever else the language's loader needs, such as the launch plans of a TIRx kernel.
    host: Any = None
    #: Whether code other than tiledoc's launches it. Its runs then get a process of their own.
    launches_itself: bool = False
    #: Whether its own text defines a device function that is compiled only as a run executes.
    defines_kernels: bool = False
    #: The function that gives a run its names, as ``module:function``. `Compiler` fills it in.
    loader: str = ""
    #: A label, such as ``BLOCK=128``, that distinguishes it from the kernel's other binaries for
    #: the same target.
    variant: str = ""
    #: Whether a run launched this very code.
    ran: bool = False
    #: This is empty until `Compiler.with_sass` has disassembled the cubin.
    sass: tuple[Routine, ...] = ()
    #: The symbols of the entries whose code a record left out, because no run launched them.
    omitted: tuple[str, ...] = ()

    @property
    def has_code(self) -> bool:
        """Whether it holds compiled code.

        A kernel that compiles as it runs has only its source here.
        """
        return bool(self.cubin or self.ptx or self.entries)

    def in_kernel(self, lines: Iterable[int]) -> tuple[int, ...]:
        """Translate lines of the compiled text into the kernel's own lines, where known."""
        if self.origins:
            lines = [self.origins[line - 1] for line in lines if 0 < line <= len(self.origins)]
        return tuple(dict.fromkeys(filter(None, lines)))


class Problem(NamedTuple):
    """A compile error.

    Its line counts within the kernel or, if ``path`` is set, within that file.
    """

    message: str
    line: int = 0
    path: str = ""


class Compiled(NamedTuple):
    """What the compiler answered: a binary, or why there is none."""

    binary: Binary | None
    problems: tuple[Problem, ...] = ()

    @property
    def log(self) -> str:
        return "\n".join(problem.message for problem in self.problems)


def last_name(function: str) -> str:
    """Return ``f`` for ``ns::f<float, 4>``. A run may use that name if it is not ambiguous."""
    return function.partition("<")[0].rpartition("::")[2].strip()


def with_lines(binary: Binary, own: tuple[int, ...]) -> Binary:
    """Renumber a binary's lines.

    Line ``n`` of the joined text becomes ``own[n]``, which may be 0.
    """

    def moved(origins: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(own[line] if line < len(own) else 0 for line in origins)

    def known(origins: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(filter(None, moved(origins)))

    return binary._replace(
        origins=moved(binary.origins) or own[1:],
        stages=tuple(stage._replace(origins=moved(stage.origins)) for stage in binary.stages),
        sass=tuple(
            Routine(symbol, tuple(i._replace(origins=known(i.origins)) for i in instructions))
            for symbol, instructions in binary.sass
        ),
    )
