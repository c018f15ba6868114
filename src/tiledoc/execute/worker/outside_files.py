"""Refuses a run that reads a file from outside its own folder.

No record has a hash of such a file, so the page would go on showing a result after it had changed.
"""

from __future__ import annotations

import ctypes
import os
import re
import struct
import sys
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from tiledoc.execute.worker.state import SCRIPT, current_line, fail
from tiledoc.model.job import Job
from tiledoc.model.packages import PACKAGE, toolkit_programs
from tiledoc.model.record import Failure

#: The machine and its installed software, which a record only names.
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/lib", "/usr/include", "/usr/share/fonts")
_INSTALLED = {"site-packages", "dist-packages"}
_QUOTED_PATH = re.compile(r"""(?<=["'])~?/[^"'\n\0]+(?=["'])""")
_IN_OPEN = 0x20
#: The times of files come from a clock that can be this many seconds behind.
_CLOCK_TICK = 0.02


class _Watch:
    def __init__(self, job: Job) -> None:
        self.folder, self.start = Path.cwd(), time.time() - _CLOCK_TICK
        self.given = {Path(name).resolve() for name in job.files}
        known = (*_SYSTEM, sysconfig.get_path("stdlib"), PACKAGE, toolkit_programs().parent)
        self.allowed = [self.folder, *(Path(folder).resolve() for folder in known)]
        self.active = True

    def is_outside(self, name: str) -> bool:
        """Whether this is a file that was there before the run, and is not one of its inputs."""
        with suppress(OSError, ValueError, RuntimeError):
            path = Path(name).resolve()
            if path in self.given or _INSTALLED.intersection(path.parts):
                return False
            if not any(map(path.is_relative_to, self.allowed)):
                # A file that the run unpacks keeps an old modification time, but no old ctime.
                return path.is_file() and path.stat().st_ctime < self.start
        return False

    def audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event != "open" or not self.active or isinstance(args[0], int):
            return
        name, flags = os.fsdecode(args[0]), args[2]
        reads = not flags & (os.O_WRONLY | os.O_TRUNC)
        if reads and self._was_named(name, sys._getframe(1)) and self.is_outside(name):
            raise PermissionError(_refuse(name, current_line()))

    def _was_named(self, name: str, frame: FrameType | None) -> bool:
        """Whether the page's own code opened a file, or gave it or its folder to a library.

        A library also opens files of its own accord, such as those of its caches.
        """
        called = None
        own = (SCRIPT.removesuffix(">"), f"{self.folder}/")
        while frame and not frame.f_code.co_filename.startswith(own):
            called, frame = frame, frame.f_back
        if not frame or not called:
            return bool(frame)
        code, values = called.f_code, called.f_locals
        # The two after the named parameters may be *args and **kwargs.
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + 2]
        given = [values.get(parameter) for parameter in parameters]
        given += [item for value in given if type(value) is tuple for item in value]
        given += [item for value in given if type(value) is dict for item in value.values()]
        paths = (str(value).rstrip("/") for value in given if isinstance(value, str | Path))
        return any(path and f"{name}/".startswith(f"{path}/") for path in paths)


def _refuse(name: str, line: int) -> str:
    problem = (
        f"it reads {name}, which is outside the run's folder, so its record would not notice a "
        "change to that file; put the file beside the page, list it in :data:, and open it by that "
        "name"
    )
    fail(Failure("error", problem, line))
    return problem


@contextmanager
def refused(job: Job) -> Iterator[None]:
    """Fail the run that executes within if it reads a file from outside.

    Python reports the files that it opens. Native code, such as that of HDF5, does not, so Linux
    is also asked to watch each file whose path is written in the run or in its modules.
    """
    watch = _Watch(job)
    sys.addaudithook(watch.audit)
    texts = [block.source.text for block in (job.run, *job.run.earlier)]
    texts += [data.decode() for name, data in job.files.items() if name not in job.run.data]
    written = map(os.path.expanduser, _QUOTED_PATH.findall("\n".join(texts)))
    # A program or a shared library is installed software, wherever it is.
    names = [n for n in written if watch.is_outside(n) and not os.access(n, os.X_OK)]
    try:
        with _opened(names) as opened:
            yield
    finally:
        watch.active = False
    # A file that the run wrote to is newer than its start by now.
    for name in filter(watch.is_outside, opened):
        _refuse(name, 0)


@contextmanager
def _opened(names: Sequence[str]) -> Iterator[list[str]]:
    """Give a list that ends up with those of the files that were opened meanwhile."""
    libc, opened = ctypes.CDLL(None), list[str]()
    if not names or (descriptor := libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)) < 0:
        yield opened
        return
    with os.fdopen(descriptor, "rb", buffering=0) as events:
        watched = {libc.inotify_add_watch(descriptor, os.fsencode(n), _IN_OPEN): n for n in names}
        yield opened
        numbers = {event[0] for event in struct.iter_unpack("iIII", events.read() or b"")}
        opened += [name for number, name in watched.items() if number in numbers]
