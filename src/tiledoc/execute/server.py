"""The fork server behind `tiledoc.execute.supervisor`: it starts, watches and ends children.

It never runs a task itself, and it kills every child when the build's socket closes.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pkgutil
import shutil
import signal
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any

from tiledoc.execute import child
from tiledoc.execute.supervisor import OUTPUT_LIMIT, Outcome, Task


class Child:
    """One task's process, from the outside."""

    def __init__(
        self, index: int, task: Task, function: Callable[[Any], Any], build: Connection
    ) -> None:
        self.index, self.task = index, task
        self.scratch = Path(tempfile.mkdtemp(prefix="tiledoc-"))
        self.channel, theirs = Pipe()
        self.output, sink = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            build.close()
            child.serve(function, task, theirs, sink, self.scratch)
        theirs.close()
        os.close(sink)
        os.set_blocking(self.output, False)
        self.streams: list[Connection | int] = [self.channel, self.output]
        self.deadline = time.monotonic() + task.timeout + task.grace
        #: When it asked to be alone, while it still waits for that.
        self.waiting_since: float | None = None
        self.alone = False
        self.answer: list[Any] = []
        self.kept, self.total = b"", 0

    def read_output(self) -> bool:
        try:
            data = os.read(self.output, 1 << 20)
        except BlockingIOError:
            return False
        self.kept += data[: OUTPUT_LIMIT - len(self.kept)]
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
        if kind == "done":
            self.answer = [value]
        elif kind == "clock":
            self.deadline = time.monotonic() + self.task.timeout
        elif self.alone:
            self.channel.send(None)
        else:
            self.waiting_since = time.monotonic()

    def leave_alone(self) -> None:
        """Its wait does not count against its time limit."""
        self.deadline += time.monotonic() - (self.waiting_since or 0)
        self.waiting_since, self.alone = None, True
        with contextlib.suppress(OSError):
            self.channel.send(None)

    def outcome(self) -> Outcome | None:
        """None while it runs. Once there is an outcome, nothing of the child is left."""
        exited = os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        late = not exited and self.waiting_since is None and time.monotonic() > self.deadline
        if not exited and not late:
            return None
        if late:
            os.kill(self.pid, signal.SIGUSR1)
            time.sleep(0.1)  # For it to write its stack.
        while exited and self.channel in self.streams and self.channel.poll():
            self.read_message()
        stack_file = self.scratch / child.STACK_FILE
        stack = stack_file.read_text(errors="replace") if stack_file.exists() else ""
        status = self.end()
        output = self.kept.decode(errors="replace").replace(f"{self.scratch}/", "")
        if self.total > OUTPUT_LIMIT:
            output += f"\n[output cut: these are the first {OUTPUT_LIMIT // 1024} KB]\n"
        if self.answer:
            return Outcome(self.answer[0], output)
        if late:
            died = f"was stopped at its time limit of {self.task.timeout:g} s"
        elif status < 0:
            died = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        else:
            died = f"ended the process early, with status {status}"
        return Outcome(None, output, died, late, stack)

    def end(self) -> int:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError):
                kill(self.pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        while self.total <= OUTPUT_LIMIT and self.read_output():
            pass
        os.close(self.output)
        self.channel.close()
        shutil.rmtree(self.scratch, ignore_errors=True)
        return status


def _run_batch(
    function: Callable[[Any], Any], tasks: list[Task], slots: int, build: Connection
) -> None:
    queue = deque(enumerate(tasks))
    children: list[Child] = []
    try:
        while queue or children:
            claimed = any(c.alone or c.waiting_since for c in children)
            while queue and len(children) < slots and not claimed:
                children.append(Child(*queue.popleft(), function, build))
            if all(c.waiting_since for c in children):
                children[0].leave_alone()
            # A child whose channel has closed is about to exit.
            ending = any(c.channel not in c.streams for c in children)
            streams = [stream for c in children for stream in c.streams]
            ready = wait([build, *streams], timeout=0.002 if ending else 0.1)
            if build in ready:
                raise EOFError
            for current in list(children):
                if current.output in ready:
                    current.read_output()
                if current.channel in ready:
                    current.read_message()
                if outcome := current.outcome():
                    children.remove(current)
                    build.send((current.index, outcome))
    finally:
        for current in children:
            current.end()


def main(target: str, descriptor: str) -> None:
    build = Connection(int(descriptor))
    os.set_inheritable(build.fileno(), False)
    with contextlib.suppress(EOFError, OSError):
        try:
            function = pkgutil.resolve_name(target)
        except Exception as error:
            build.send(f"{type(error).__name__}: {error}")
            return
        gc.freeze()  # Keeps children from copying the imported modules' pages.
        while True:
            tasks, slots = build.recv()
            _run_batch(function, tasks, slots, build)


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # Unloading CuPy or TIRx in good order would only keep the build waiting.
