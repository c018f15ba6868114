"""Device functions for the NumPy worker. They run on the host, but launch as real ones do."""

from tiledoc.execute.worker.state import state
from tiledoc.languages.python import running
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.record import Launch


def jit(function, interceptable=True):
    entry = Entry(function.__name__, function.__name__, ())
    binary = running.attributed(Binary("", "sm_90", b"", "", (entry,), "", ""), function)

    def launch(*args):
        if not (interceptable and state.watcher and state.watcher.skips(binary, entry)):
            running.note(Launch(binary.kernel, entry.name, [1] * 3, [1] * 3, 0, None, []), "")
            function(*args)

    return launch
