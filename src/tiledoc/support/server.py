"""The fork server behind `tiledoc.support.supervisor`: it decides which task runs when.

It never runs a task itself, and it kills every child when the build's socket closes.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pkgutil
import sys
from collections import deque
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any

from tiledoc.support.process import Process
from tiledoc.support.supervisor import Task


class Server:
    def __init__(self, function: Callable[[Any], Any], build: Connection) -> None:
        self.function, self.build = function, build
        self.queue: deque[tuple[int, Task]] = deque()
        self.slots = 1
        #: The processes that have a task, and those that were killed but have not yet ended.
        self.processes: list[Process] = []
        #: A clean process with no task. A shareable task that is submitted later saves its start.
        self.spare: Process | None = None

    def serve(self) -> None:
        try:
            while True:
                self._start_tasks()
                self._watch()
        finally:
            self._drop_spare()
            for process in self.processes:
                process.kill()
            for process in self.processes:
                process.reap()

    @property
    def _claimed(self) -> bool:
        return any(p.alone or p.waiting_since or p.task.exclusive for p in self.processes)

    def _start_tasks(self) -> None:
        if self._claimed or (self.queue and self.queue[0][1].exclusive):
            self._drop_spare()
        while self.queue and len(self.processes) < self.slots and not self._claimed:
            following = self.queue[0][1]
            if following.exclusive and self.processes:
                break
            if following.shareable and self.spare:
                self.spare.take(*self.queue.popleft())
                self.processes.append(self.spare)
                self.spare = None
                continue
            # Starting more processes would not help. CUDA contexts start one at a time anyway, and
            # a process that is ready may finish every shareable task before another has started.
            if following.shareable and any(p.starting for p in self.processes):
                break
            for preparer in following.preparers:
                _prepare(preparer)
            self.processes.append(Process(*self.queue.popleft(), self.function, self.build))
        if self.processes and all(process.waiting_since for process in self.processes):
            self.processes[0].leave_alone()

    def _watch(self) -> None:
        streams = [stream for process in self.processes for stream in process.streams]
        ending = any(process.channel not in process.streams for process in self.processes)
        ready = wait([self.build, *streams], timeout=0.002 if ending else 0.1)
        if self.build in ready:
            tasks, self.slots = self.build.recv()
            self.queue.extendleft(reversed(tasks))
        for process in list(self.processes):
            if process.output in ready:
                process.read_output()
            if process.channel in ready:
                process.read_message()
            if not process.killed and (outcome := process.outcome()):
                self.build.send((process.index, outcome))
                self._follow(process)
            if process.killed and process.exited():
                self.processes.remove(process)
                process.reap()

    def _follow(self, process: Process) -> None:
        following = next((entry for entry in self.queue if entry[1].shareable), None)
        reusable = process.reusable and not self._claimed
        if reusable and following:
            self.queue.remove(following)
            process.take(*following)
        elif reusable and not self.spare:
            self.processes.remove(process)
            self.spare = process
        else:
            process.kill()

    def _drop_spare(self) -> None:
        if self.spare:
            self.spare.kill()
            self.processes.append(self.spare)
            self.spare = None


@cache
def _prepare(function: str) -> None:
    # This only saves time. If a library cannot be loaded, the task that needs it will say so.
    with contextlib.suppress(Exception):
        pkgutil.resolve_name(function)()
    gc.freeze()


def main(target: str, descriptor: str) -> None:
    build = Connection(int(descriptor))
    os.set_inheritable(build.fileno(), False)
    with contextlib.suppress(EOFError, OSError):
        try:
            function = pkgutil.resolve_name(target)
        except Exception as error:
            build.send(f"{type(error).__name__}: {error}")
            return
        gc.freeze()  # This keeps children from copying the memory pages of the imported modules.
        Server(function, build).serve()


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # Unloading CuPy or TIRx in good order would only keep the build waiting.
