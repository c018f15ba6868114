"""The server's view of one supervised process: its output, its time limit and how it ended."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from tiledoc.support import child
from tiledoc.support.supervisor import OUTPUT_LIMIT, Outcome, Task

_MAX_PARTS = 1000
_CUT = f"\n[output cut: these are the first {OUTPUT_LIMIT // 1024} KB]\n".encode()


class Process:
    def __init__(
        self, index: int, task: Task, function: Callable[[Any], Any], build: Connection
    ) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="tiledoc-"))
        self.channel, theirs = Pipe()
        self.output, sink = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            build.close()
            self.channel.close()
            child.serve(function, task, theirs, sink, self.scratch)
        theirs.close()
        os.close(sink)
        os.set_blocking(self.output, False)
        self.streams: list[Connection | int] = [self.channel, self.output]
        #: A task may have extra time to set up. That lasts until it calls `restart_clock`.
        self.starting = task.grace > 0
        #: The time at which it asked to be alone. This is set only while it waits for that.
        self.waiting_since: float | None = None
        self.alone = self.killed = False
        self._begin(index, task)

    def _begin(self, index: int, task: Task) -> None:
        self.index, self.task = index, task
        self.deadline = time.monotonic() + task.timeout + task.grace
        self.answer: list[Any] = []
        self.reusable = False
        self.parts, self.total = [b""], 0

    def take(self, index: int, task: Task) -> None:
        self._begin(index, task)
        self._send(task)

    def read_output(self) -> bool:
        try:
            data = os.read(self.output, 1 << 20)
        except BlockingIOError:
            return False
        divider, room = self.task.divider, _MAX_PARTS - len(self.parts)
        first, *later = data.split(divider, room) if divider else [data]
        # One byte over the limit shows that a part was cut.
        self.parts[-1:] = [part[: OUTPUT_LIMIT + 1] for part in (self.parts[-1] + first, *later)]
        self.total += len(data)
        if not data and self.output in self.streams:
            self.streams.remove(self.output)
        return bool(data)

    def read_message(self) -> None:
        try:
            kind, value = self.channel.recv()
        except (EOFError, OSError):
            self.streams.remove(self.channel)
            return
        self.starting = False
        if kind == "done":
            self.answer, self.reusable = [value[0]], value[1]
        elif kind == "clock":
            self.deadline = time.monotonic() + self.task.timeout
        elif self.alone:
            self._send(None)
        else:
            self.waiting_since = time.monotonic()

    def leave_alone(self) -> None:
        """Let the task go on alone. The time that it waited does not count against its limit."""
        self.deadline += time.monotonic() - (self.waiting_since or 0)
        self.waiting_since, self.alone = None, True
        self._send(None)

    def exited(self) -> os.waitid_result | None:
        return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)

    def outcome(self) -> Outcome | None:
        """Return how its task ended, or None if the task is still running."""
        exited = self.exited()
        while exited and self.channel in self.streams and self.channel.poll():
            self.read_message()
        if self.answer:
            used = self.task.timeout - (self.deadline - time.monotonic())
            return Outcome(self.answer[0], self._all_output(), seconds=max(used, 0))
        if exited and exited.si_code == os.CLD_EXITED:
            died = f"ended the process early, with status {exited.si_status}"
        elif exited:
            died = f"was killed by signal {exited.si_status} ({signal.strsignal(exited.si_status)})"
        elif self.waiting_since is None and time.monotonic() > self.deadline:
            died = f"was stopped at its time limit of {self.task.timeout:g} s"
            os.kill(self.pid, signal.SIGUSR1)
            time.sleep(0.1)  # This gives it time to write its stack.
        else:
            return None
        stack_file = self.scratch / child.STACK_FILE
        stack = stack_file.read_text(errors="replace") if stack_file.exists() else ""
        return Outcome(None, self._all_output(), died, not exited, stack)

    def kill(self) -> None:
        """Kill the process and all of its children."""
        self.killed, self.waiting_since = True, None
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(self.pid, signal.SIGKILL)

    def reap(self) -> None:
        os.waitpid(self.pid, 0)
        os.close(self.output)
        self.channel.close()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # It has died, which `outcome` reports.
            self.channel.send(message)

    def _all_output(self) -> str:
        # Reading twice the limit is enough to empty the pipe of a task that has ended, and does not
        # go on for ever if a task floods it.
        start = self.total
        while self.total - start <= 2 * OUTPUT_LIMIT and self.read_output():
            pass
        kept = (p[:OUTPUT_LIMIT] + _CUT if len(p) > OUTPUT_LIMIT else p for p in self.parts)
        output = self.task.divider.join(kept).decode(errors="replace")
        return output.replace(f"{self.scratch}/", "")
