"""A record, which holds the result of one run on one GPU architecture."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any, Literal

from tiledoc.model.binary import Binary
from tiledoc.model.run import FailureKind

FORMAT = 3
#: A GPU under full load lowers its clock after about this long, to stay within its power limit.
SUSTAINED_SECONDS = 0.05
#: A record lists this many checks and this many launches, however long a run loops.
MAX_LISTED = 200
#: `struct` codes of the types in which emitted arrays are stored.
STORED_TYPES = {
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I",
    "int64": "q", "uint64": "Q", "float32": "f", "float64": "d",
}  # fmt: skip


@dataclass
class Inputs:
    """SHA-256 of the run, of each kernel with its flags, and of each project file."""

    run: str
    kernels: dict[str, str]
    files: dict[str, str]
    #: A hash of which block uses which kernel, and of the name by which each file is reached.
    #: Formats 1 and 2 lack it.
    wiring: str = ""
    #: A digest of each of ``tiledoc_libraries`` that the kernels include from.
    libraries: dict[str, str] = field(default_factory=dict)


@dataclass
class Layout:
    """What a record needs to stay current when only comments change."""

    #: A hash like that of all its inputs together, but of their code alone.
    code: str
    #: For each text, such as ``kernel scale``, the ranges of the lines that held code.
    lines: dict[str, str]
    #: For each kernel, the key under which its code was kept.
    keys: dict[str, str]
    #: For each Python file of `Record.loaded`, a hash of its code alone.
    loaded: dict[str, str] = field(default_factory=dict)


@dataclass
class Built:
    """What a package's compiled code was made from. Either is empty if it was not known."""

    #: A hash of its C++, CUDA and similar files, if they are in the project's repository.
    sources: str
    version: str


@dataclass
class Device:
    name: str
    arch: str


@dataclass
class Argument:
    """An argument of a launch. An array has a shape and an element type, and others only a type."""

    name: str
    dtype: str
    shape: list[int] | None = None


@dataclass
class Launch:
    """A launch of a kernel. A record stores identical launches only once."""

    kernel: str
    entry: str
    grid: list[int]
    block: list[int]
    shared: int
    cluster: list[int] | None
    args: list[Argument]
    #: The entry function's mangled name. It is set if code other than tiledoc's made the launch.
    symbol: str = ""
    #: The configuration that an autotuner chose for this launch.
    tuned: dict[str, str] = field(default_factory=dict)


@dataclass
class Check:
    label: str
    #: This counts from the run's first line.
    line: int
    passed: bool
    shape: list[int]
    dtype: str
    rtol: float
    atol: float
    #: The largest finite absolute difference.
    max_error: float
    #: The largest share of its own tolerance that any element's error takes. Format 1 lacks it.
    share: float | None = None
    #: The kind of check: ``check``, ``assert``, or a function such as
    #: ``torch.testing.assert_close``.
    kind: str = "check"

    @property
    def measured(self) -> bool:
        """Whether it has a shape, tolerances and an error. An ``assert`` has only its verdict."""
        return bool(self.dtype)


@dataclass
class Bench:
    """A timing.

    ``seconds`` is the median of one call, and ``spread`` the first and third quartiles.
    """

    label: str
    seconds: float
    spread: list[float]
    samples: int
    flops: float | None = None
    bytes: float | None = None
    #: The label of the bench that was timed in alternation with this one.
    baseline: str | None = None
    #: How long the GPU had worked without a rest when a typical sample ended. Format 1 lacks it.
    load_seconds: float | None = None
    #: Whether the L2 cache was emptied before each call. A record that does not say is warm.
    cache: Literal["cold", "warm"] = "warm"

    @property
    def pace(self) -> Literal["burst", "sustained", ""]:
        """Whether the timing is a burst or sustained, or "" if the record does not say.

        A single long call is a sustained load by itself.
        """
        if max(self.seconds, self.load_seconds or 0) >= SUSTAINED_SECONDS:
            return "sustained"
        return "" if self.load_seconds is None else "burst"

    @property
    def method(self) -> str:
        """How it was timed, in the words that a page shows, such as ``burst, cold L2``."""
        return ", ".join(filter(None, (self.pace, f"{self.cache} L2")))


@dataclass
class Emitted:
    """An array in row-major order: little-endian, deflated, in base64."""

    dtype: str
    shape: list[int]
    data: str

    def values(self) -> list[float]:
        raw = zlib.decompress(base64.b64decode(self.data))
        return [value for (value,) in struct.iter_unpack("<" + STORED_TYPES[self.dtype], raw)]

    @property
    def intact(self) -> bool:
        """Whether the data unpacks to as many values as the shape has."""
        try:
            size = math.prod(self.shape) * struct.calcsize(STORED_TYPES[self.dtype])
            return len(zlib.decompress(base64.b64decode(self.data))) == size
        except (KeyError, ValueError, zlib.error):
            return False


@dataclass
class Failure:
    kind: FailureKind
    message: str
    #: This counts from the run's first line, and is 0 if no line is to blame.
    line: int = 0
    #: If this names a kernel, ``line`` counts from that kernel's first line instead.
    kernel: str = ""
    #: A text picture of where a matrix differs.
    picture: str = ""
    #: The instrument that found it. This is empty if the plain execution did.
    instrument: str = ""


@dataclass
class Kept:
    """Names the file that holds one binary of a kernel."""

    kernel: str
    target: str
    variant: str
    #: This is false for code that was only compiled, such as that for the kernel's other targets.
    ran: bool
    #: This is empty if the code was past the size limit, and so has no file.
    digest: str


@dataclass
class Record:
    format: int
    state: Literal["passed", "unchecked", "expected", "failed"]
    inputs: Inputs
    device: Device
    toolchain: dict[str, str]
    launches: list[Launch]
    checks: list[Check]
    stdout: str
    emitted: dict[str, Emitted]
    benches: list[Bench]
    failure: Failure | None = None
    #: What instruments and further outputs add, each under its own key of the stored record.
    sections: dict[str, Any] = field(default_factory=dict)
    #: If ``launches`` may lack some that the run made, this says why.
    unseen: str = ""
    #: Whether a run with no kernels was seen to launch those of a library, such as CuPy.
    library_launched: bool = False
    #: A hash of each file that the run loaded from the packages that it uses in place.
    loaded: dict[str, str] = field(default_factory=dict)
    #: Those of the packages whose compiled code it loaded.
    compiled: dict[str, Built] = field(default_factory=dict)
    #: Without this, which older records lack, any change to a text makes the record stale.
    layout: Layout | None = None

    #: Records of format 1 keep no code.
    code: list[Kept] = field(default_factory=list)
    #: A new record's binaries, which saving turns into ``code``. This field is never stored.
    binaries: list[Binary] = field(default_factory=list, repr=False, compare=False)
    #: What each of the run's timers returned, which its control repeats. This is never stored.
    timings: list[Any] = field(default_factory=list, repr=False, compare=False)

    @classmethod
    def blank(cls, failure: Failure | None = None) -> Record:
        """The record of a run that has done nothing yet."""
        nothing = Inputs("", {}, {})
        return cls(FORMAT, "unchecked", nothing, Device("", ""), {}, [], [], "", {}, [], failure)

    @property
    def used_gpu(self) -> bool:
        """Whether the record shows that the run launched anything on the GPU."""
        return bool(self.launches or self.benches or self.library_launched)
