"""A job: all that a GPU machine needs to execute one run, with no project at hand."""

from __future__ import annotations

from typing import NamedTuple

from tiledoc.model.binary import Binary
from tiledoc.model.record import Failure, Inputs, Launch
from tiledoc.model.run import Run

#: Every byte of an integer `output` starts as one of these values.
FILLS = (0xA5, 0x5A)


class Job(NamedTuple):
    run: Run
    inputs: Inputs
    #: The GPU architecture that the binaries are for, or ``cpu``.
    gpu: str
    binaries: tuple[Binary, ...]
    #: Project modules and data, by the names under which the run sees them.
    files: dict[str, bytes]
    #: Set when a kernel did not compile for this GPU, so that there is nothing to launch.
    failure: Failure | None = None
    #: The instruments that the command line applies, beside those that the run asks for.
    instruments: tuple[str, ...] = ()
    #: The same kernels, compiled for the other targets that they state. The record keeps these too.
    others: tuple[Binary, ...] = ()
    #: The packages that it uses in place, each with the folder that holds it, if that is known.
    packages: tuple[tuple[str, str], ...] = ()
    #: For each of those packages, a hash of the files that its compiled code is built from.
    native_sources: tuple[tuple[str, str], ...] = ()

    # The executor sets the remaining fields, which describe one execution.
    #: The functions that outputs give to the run, each as its name and ``module:function``.
    helpers: tuple[tuple[str, str], ...] = ()
    #: The functions that outputs have called before the run's code, each as ``module:function``.
    starters: tuple[str, ...] = ()
    #: Functions to call once in the process that the runs' processes are forked from.
    preparers: tuple[str, ...] = ()
    fill: int = FILLS[0]
    #: The instrument that is watching, if any.
    under: str = ""
    #: When an instrument is watching, these are the launches that the plain execution made.
    launches: tuple[Launch, ...] = ()
    #: How long the plain execution took, apart from starting and from waiting to be alone.
    seconds: float = 0
    #: Whether other runs may come before and after it in its process.
    shared: bool = False
