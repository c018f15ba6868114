"""A binary: a kernel compiled for one target."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tiledoc.languages.tirx.plan import Plan


class Param(NamedTuple):
    """One parameter of an entry function."""

    name: str
    #: ``u64``, ``f32`` and so on; ``b8`` for a struct.
    ptx_type: str
    size: int
    #: The C++ type, such as ``const float*``. Empty for PTX, and until a run needs it.
    cpp_type: str = ""


class Entry(NamedTuple):
    """A ``__global__`` function, and the resources that ptxas gave it."""

    #: As a run calls it: ``scale`` or ``ns::f<float, 4>``.
    name: str
    #: As the cubin knows it.
    symbol: str
    params: tuple[Param, ...]
    registers: int = 0
    shared_bytes: int = 0
    stack_bytes: int = 0
    spill_store_bytes: int = 0
    spill_load_bytes: int = 0


class Binary(NamedTuple):
    """Holds no page position: line numbers in it count from the kernel's first line."""

    kernel: str
    target: str
    cubin: bytes
    ptx: str
    entries: tuple[Entry, ...]
    #: The compiler and its version, such as ``NVRTC 13.0``.
    toolchain: str
    #: What ``.file`` in the PTX, and the cubin's line table, call the compiled text. That text
    #: is the kernel's source, or ``cuda`` for TIRx.
    unit: str
    #: TIRx only: the generated CUDA C++, and how each function launches it.
    cuda: str = ""
    plans: tuple[Plan, ...] = ()
    #: TIRx only: the kernel's line behind each line of ``cuda``; 0 where it is unknown.
    origins: tuple[int, ...] = ()


class Problem(NamedTuple):
    """A compile error, at a line counted from the kernel's first or, with ``path``, in a file."""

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
