"""What a language provides. The manual's page "Adding a language" has a whole example."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from tiledoc.model.binary import last_name
from tiledoc.model.packages import how_to_install, installed, too_old, versions

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.languages.syntax import Syntax
    from tiledoc.model.binary import Binary, Entry
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.record import Launch
    from tiledoc.model.source import Source
    from tiledoc.model.variants import Values


class Listing(NamedTuple):
    """One kind of generated code. ``:show:`` asks for it by its name."""

    name: str
    title: str
    #: The name of a Pygments lexer.
    lexer: str


class SharedTile(NamedTuple):
    """A tile that a compiler placed in dynamic shared memory."""

    #: The kernel's line that it was made for.
    line: int
    shape: tuple[int, ...]
    type: str
    #: The number of such tiles in its ring.
    stages: int = 1


PTX = Listing("ptx", "PTX", "ptx")
SASS = Listing("sass", "SASS", "nvsass")


class Language(ABC):
    """The base class of languages.

    This object lives in the build's own process, so it must not import its toolchain. The work that
    needs one happens in child processes, in functions that are named by strings of the form
    ``module:function``.
    """

    #: The name that readers see, such as ``CUDA C++``.
    title: ClassVar[str]
    #: The name of a Pygments lexer.
    lexer: ClassVar[str]
    #: Where its comments are, and where its statements begin and end.
    syntax: ClassVar[type[Syntax]]
    #: The endings of files that are taken to be in this language when nothing says so.
    suffixes: ClassVar[tuple[str, ...]] = ()
    #: Whether names in its code link to the reference pages of C++ headers.
    uses_headers: ClassVar[bool] = False
    #: What ``:show:`` can list. A listing other than `PTX` and `SASS` shows one of the binary's
    #: ``stages``.
    listings: ClassVar[tuple[Listing, ...]] = (PTX, SASS)
    #: Options that it adds to the ``kernel`` directive. Each function takes what was written and
    #: returns it in one spelling, or raises `InputError`. `Kernel.setting` gives the result, which
    #: is part of the kernel's digest unless it is empty.
    options: ClassVar[Mapping[str, Callable[[str], str]]] = {}
    #: Options of the ``kernel`` directive that mean nothing to it. A page that gives one is warned.
    ignores: ClassVar[tuple[str, ...]] = ()

    #: The packages that it needs in order to compile. Each is given by the start of its name.
    requires: ClassVar[tuple[str, ...]] = ()
    #: The packages that compile it as a run executes. Only the machine with the GPU needs them.
    runs_with: ClassVar[tuple[str, ...]] = ()
    #: The extras of tiledoc that install all those packages.
    extras: ClassVar[tuple[str, ...]] = ()
    #: The time limit for compiling one kernel.
    compile_seconds: ClassVar[float] = 900
    #: Environment variables for the process that compiles.
    environment: ClassVar[Mapping[str, str]] = {}

    @abstractmethod
    def reads(self, kernel: Kernel, scanner: Scanner) -> dict[str, Path]:
        """Return every project file that the kernel can reach, by the name under which it reads it.

        These files are hashed into records and copied into downloads. There is no default, because
        an edit to a file that is left out would leave an old result on the page.
        """

    @abstractmethod
    def compiler(self, kernel: Kernel) -> str:
        """Names the function that takes a `Unit` and returns a `Compiled`."""

    def bare(self, text: str) -> Mapping[int, str]:
        """Return the lines of a kernel that can change what it does, by number, with no comments.

        A record stays current while these are the same. By default, every line counts.
        """
        return dict(enumerate(text.split("\n"), 1))

    def needs_gpu(self) -> bool:
        """Whether its kernels are out of bounds for a run that has ``:device: cpu``."""
        return True

    def loader(self, kernel: Kernel) -> str:
        """Names the function that takes a `Binary` and returns the `Function`s that a run sees.

        By default, a run sees a launcher for each entry function of the cubin.
        """
        return "tiledoc.execute.worker.launch.launcher:entry_functions"

    def names(self, kernel: Kernel, binary: Binary | None) -> Collection[str] | None:
        """Return the bare names that the loader gives a run, or None if they cannot be known here.

        A run that no GPU has executed is checked for names that nothing defines, unless one of its
        kernels answers None. ``binary`` is None where the kernel was not compiled.
        """
        if binary and self.loader(kernel) == Language.loader(self, kernel):
            return [last_name(entry.name) for entry in binary.entries]
        return None

    def extras_for(self, kernel: Kernel) -> tuple[str, ...]:
        """Return the extras for one kernel.

        Override this if they depend on the kernel's options.
        """
        return self.extras

    def probes(self) -> Mapping[str, tuple[str, Mapping[str, str]]]:
        """Return small kernels for ``tiledoc doctor`` to compile.

        Each has a title, its text and its settings. If there are none, the command only checks
        whether the language's packages are installed.
        """
        return {}

    def missing(self, kernel: Kernel) -> str:
        """Say what this machine lacks for compiling the kernel, or return "" if nothing."""
        if sys.platform == "linux" and all(map(versions, self.requires)):
            return ""
        advice = how_to_install(*self.extras) if self.extras else f"install {self.title}'s tools"
        return advice if sys.platform == "linux" else f"Linux, and {advice}"

    def missing_to_run(self) -> str:
        """Say what is wrong with this machine's `runs_with` packages, or return "" if nothing."""
        found = installed()
        for name in self.runs_with:
            if fault := too_old(name, found[name]) if name in found else f"{name} is not installed":
                return f"{fault}: {how_to_install(*self.extras)}"
        return ""

    def left_out(self, kernel: Kernel) -> str:
        """Say which of the kernel's options cannot take effect here and why, or return ""."""
        if not kernel.show or any(kind.name in kernel.show for kind in self.listings):
            return ""
        return (
            f"{self.title} has no {' or '.join(kernel.show)} listing, so :show: gives only the "
            "registers and shared memory of compiled code."
        )

    def toolchain(self, kernel: Kernel) -> list[str]:
        """Return text that changes whenever the compiler's answer to the same source could."""
        return versions("nvidia-cuda-", *self.requires)

    def stated_targets(self, source: Source) -> tuple[str, ...]:
        """Return the targets that the code itself states, which apply if there is no ``:arch:``."""
        return ()

    def declared_launches(self, binary: Binary) -> list[Launch]:
        """Return the launches that the code itself states, with 0 for a size that it leaves open.

        A dataflow diagram is checked against these if no launch was recorded.
        """
        return []

    def parameter_names(self, kernel: Kernel, binary: Binary, entry: Entry) -> list[str]:
        """Return what the source calls each parameter in the PTX, for a dataflow diagram."""
        return [param.name for param in entry.params]

    def shared_tiles(self, binary: Binary) -> list[SharedTile]:
        """Return the tiles that the compiler added, so that a dataflow diagram has their shapes."""
        return []

    def depends_on(self, kernel: Kernel, name: str, scanner: Scanner) -> bool:
        """Whether the kernel's code may differ with the value that ``:vary:`` gives this name."""
        return False

    def with_values(self, kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
        """Return the kernel to compile for these values of the names that it depends on."""
        return kernel

    def self_contained(self, kernel: Kernel, scanner: Scanner) -> Kernel:
        """Prepare a kernel for a download, by moving every folder it searches into ``folders``."""
        return kernel
