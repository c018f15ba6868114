"""The code that runs inside a supervised process, and the requests that it can make."""

from __future__ import annotations

import ctypes
import faulthandler
import io
import os
import pkgutil
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from tiledoc.support.supervisor import Task

STACK_FILE = "stack"
_PR_SET_PDEATHSIG = 1
_channel: Connection | None = None
_reusable = False


def restart_clock() -> None:
    """Count the task's time limit from now."""
    if _channel:
        _channel.send(("clock", None))


def wait_until_alone() -> None:
    """Wait until every other task has ended or is waiting here too.

    No other task then runs until this one ends.
    """
    if _channel:
        _channel.send(("alone", None))
        _channel.recv()


def channel_descriptor() -> int | None:
    """Return the descriptor to pass to a child program that will call `adopt_channel`.

    This task must wait for that program to end.
    """
    return _channel.fileno() if _channel else None


def adopt_channel(descriptor: int) -> None:
    """Speak to the server in place of the task that started this program."""
    global _channel
    os.set_inheritable(descriptor, False)
    _channel = Connection(descriptor)


def offer_reuse() -> None:
    """Tell the server that this task left the process clean, so a shareable task may reuse it."""
    global _reusable
    _reusable = True


@contextmanager
def silenced() -> Iterator[None]:
    """Drop whatever the process prints meanwhile, from Python or from C."""
    flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for stream in saved:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        flush()
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def flush() -> None:
    """Flush Python's buffers, and C's, because a kernel's ``printf`` writes to them."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, ValueError):  # The task may have replaced or closed it.
            stream.flush()
    ctypes.CDLL(None).fflush(None)


def serve(
    function: Callable[[Any], Any], task: Task, channel: Connection, output: int, scratch: Path
) -> NoReturn:
    global _channel, _reusable
    try:
        # The task gets its own process group, so that whatever it starts can be killed with it.
        os.setsid()
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        sys.stdout = sys.__stdout__ = _redirected(1, output)  # type: ignore[misc]
        sys.stderr = sys.__stderr__ = _redirected(2, output)  # type: ignore[misc]
        stack = (scratch / STACK_FILE).open("w")
        faulthandler.enable(stack)
        faulthandler.register(signal.SIGUSR1, stack)
        _enter_folder(task, scratch)
        _channel, process = channel, os.getpid()
        while True:
            _reusable = False
            called = pkgutil.resolve_name(task.function) if task.function else function
            value = called(task.payload)
            flush()
            if os.getpid() != process:
                break
            channel.send(("done", (value, _reusable)))
            if not _reusable:
                break
            task = channel.recv()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    os._exit(0)


def _redirected(descriptor: int, output: int) -> io.TextIOWrapper:
    """Make a new stream, as the inherited one would still try to seek in the build's log file."""
    os.dup2(output, descriptor)
    raw = io.FileIO(descriptor, "w", closefd=False)
    return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)


def _enter_folder(task: Task, scratch: Path) -> None:
    """Move into a folder with only the task's files, so that it cannot depend on unhashed ones."""
    depth = max((Path(name).parts.count("..") for name in task.files), default=0)
    folder = scratch.joinpath(*["run"] * (depth + 1))
    folder.mkdir(parents=True)
    for name, data in task.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
