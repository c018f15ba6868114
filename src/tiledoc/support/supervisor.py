"""Calls a function in processes that may crash, hang or flood without harming the build.

A server process imports the function's module once, and forks a child for each task.
See `tiledoc.support.server`.
"""

from __future__ import annotations

import contextlib
import os
import pickle
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

OUTPUT_LIMIT = 64 * 1024


class Task(NamedTuple):
    payload: Any
    #: The time limit, in seconds.
    timeout: float
    #: These are written to the child's own working folder, which is also on its import path.
    files: Mapping[str, bytes] = {}
    #: Extra seconds for setting up, until the child calls `restart_clock`.
    grace: float = 0
    #: A shareable task has no files, and may reuse a process whose last task called `offer_reuse`.
    shareable: bool = False
    #: An exclusive task starts when no other process is left, and none starts beside it.
    exclusive: bool = False
    #: The function to call instead of the server's own, as ``module:function``.
    function: str = ""
    #: Functions for the server to call before it forks, such as one that imports a slow library.
    preparers: tuple[str, ...] = ()
    #: Where the child prints these bytes, a new part of its output starts, with its own limit.
    divider: bytes = b""


class Outcome(NamedTuple):
    value: Any = None
    #: What the child wrote to its standard output and error, up to `OUTPUT_LIMIT`.
    output: str = ""
    #: If there is no value, this says why, in words that can end a sentence.
    died: str = ""
    timed_out: bool = False
    #: Python's stack at a crash or a time-out, as `faulthandler` writes it.
    stack: str = ""
    #: How much of its time limit the task used.
    seconds: float = 0


class ServerError(Exception):
    """The server itself has died, most likely because its module failed to import."""


class Supervisor:
    """Runs tasks through one function, which ``target`` names as ``module:function``.

    The server starts importing that function at once.
    """

    def __init__(self, target: str, environment: Mapping[str, str] | None = None) -> None:
        ours, theirs = socket.socketpair()
        search = [*filter(None, [os.environ.get("PYTHONPATH")]), str(Path(__file__).parents[2])]
        self._process = subprocess.Popen(
            [sys.executable, "-uP", "-m", "tiledoc.support.server", target, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            # Ctrl-C reaches only the build; the server then sees its socket close.
            start_new_session=True,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(search),
                "PYTHONHASHSEED": "0",
                "PYTHONUTF8": "1",
                **(environment or {}),
            },
        )
        theirs.close()
        self._socket, self._connection = ours, Connection(os.dup(ours.fileno()))
        # The server does not read while it sends an outcome, so sending must not block receiving.
        self._sender = ThreadPoolExecutor(1)

    def fileno(self) -> int:
        """Return a descriptor that is readable whenever `receive` would not block."""
        return self._connection.fileno()

    def submit(self, tasks: Mapping[int, Task], slots: int) -> None:
        """Queue tasks ahead of those that are waiting. At most ``slots`` run at a time."""
        self._sender.submit(self._send, pickle.dumps((list(tasks.items()), slots)))

    def _send(self, message: bytes) -> None:
        with contextlib.suppress(OSError):  # The server is gone, which `receive` reports.
            self._connection.send_bytes(message)

    def receive(self) -> tuple[int, Outcome]:
        """Wait for the next task to end, and return its key with its outcome."""
        try:
            answer: tuple[int, Outcome] | str = self._connection.recv()
        except (EOFError, OSError):
            raise ServerError(f"its process ended with status {self._process.wait()}") from None
        if isinstance(answer, str):
            raise ServerError(answer)
        return answer

    def map(self, tasks: Sequence[Task], slots: int) -> Iterator[tuple[int, Outcome]]:
        self.submit(dict(enumerate(tasks)), slots)
        return (self.receive() for _ in tasks)

    def dismiss(self) -> None:
        """Tell the server to end, without waiting for it."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.dismiss()
        self._sender.shutdown()
        self._connection.close()
        self._socket.close()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def gather(
    work: Mapping[Supervisor, Mapping[int, Task]], slots: int
) -> Iterator[tuple[int, Supervisor, Outcome | ServerError]]:
    """Have several supervisors work at once, and yield each task by its key as it ends.

    If a server is gone, each task that it still had ends with that error.
    """
    left = {supervisor: set(tasks) for supervisor, tasks in work.items() if tasks}
    for supervisor in left:
        supervisor.submit(work[supervisor], slots)
    while busy := [supervisor for supervisor, keys in left.items() if keys]:
        supervisor = ready(busy)[0]
        try:
            key, outcome = supervisor.receive()
        except ServerError as error:
            yield from ((key, supervisor, error) for key in left.pop(supervisor))
        else:
            left[supervisor].remove(key)
            yield key, supervisor, outcome


def ready(supervisors: Iterable[Supervisor], timeout: float | None = None) -> list[Supervisor]:
    """Wait until some of these have an outcome to receive, and return those."""
    return cast(list[Supervisor], wait(supervisors, timeout))  # type: ignore[arg-type]


def cpu_count() -> int:
    return len(os.sched_getaffinity(0))
