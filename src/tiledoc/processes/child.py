"""The inside of a supervised process, and what it can ask of the server."""

from __future__ import annotations

import ctypes
import faulthandler
import os
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from tiledoc.processes.supervisor import Task

STACK_FILE = "stack"
_PR_SET_PDEATHSIG = 1
_channel: Connection | None = None
_reusable = False


def restart_clock() -> None:
    """The task's time limit counts from now."""
    if _channel:
        _channel.send(("clock", None))


def wait_until_alone() -> None:
    """Return once every other task has ended or waits here too. That lasts until this one ends."""
    if _channel:
        _channel.send(("alone", None))
        _channel.recv()


def channel_descriptor() -> int | None:
    """For a program that this task starts and waits for, and which calls `adopt_channel`."""
    return _channel.fileno() if _channel else None


def adopt_channel(descriptor: int) -> None:
    """Speak to the server in place of the task that started this program."""
    global _channel
    os.set_inheritable(descriptor, False)
    _channel = Connection(descriptor)


def offer_reuse() -> None:
    """This task has left the process as it found it, so a shareable one may follow it."""
    global _reusable
    _reusable = True


@contextmanager
def silenced() -> Iterator[None]:
    """Drop whatever the process prints meanwhile, from Python or from C."""
    _flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("wb") as nowhere:
        for stream in saved:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        _flush()
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def _flush() -> None:
    """Device ``printf`` goes through the C library's buffer."""
    ctypes.CDLL(None).fflush(None)


def serve(
    function: Callable[[Any], Any], task: Task, channel: Connection, output: int, scratch: Path
) -> NoReturn:
    global _channel, _reusable
    try:
        # A group of its own, so that whatever the task starts can be killed with it.
        os.setsid()
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(output, 1)
        os.dup2(output, 2)
        stack = (scratch / STACK_FILE).open("w")
        faulthandler.enable(stack)
        faulthandler.register(signal.SIGUSR1, stack)
        _enter_folder(task, scratch)
        _channel, process = channel, os.getpid()
        while True:
            _reusable = False
            value = function(task.payload)
            _flush()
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


def _enter_folder(task: Task, scratch: Path) -> None:
    """The task sees its own files and no others, so it can rest on nothing that goes unhashed."""
    depth = max((Path(name).parts.count("..") for name in task.files), default=0)
    folder = scratch.joinpath(*["run"] * (depth + 1))
    folder.mkdir(parents=True)
    for name, data in task.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    os.chdir(folder)
    sys.path.insert(0, str(folder))
