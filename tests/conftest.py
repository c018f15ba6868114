import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
from support import host_worker
from support.project import REPOSITORY, Project

from tiledoc.execute.devices import NoGPUError, find_gpus
from tiledoc.model import packages


def pytest_collection_modifyitems(items):
    try:
        find_gpus()
    except NoGPUError as error:
        for item in items:
            if item.get_closest_marker("gpu"):
                item.add_marker(pytest.mark.skip(reason=str(error)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keep the other workers off the GPU during a test that is marked ``gpu(alone=True)``."""
    marker = item.get_closest_marker("gpu")
    if not marker or item.get_closest_marker("skip"):
        return (yield)
    import fcntl

    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if marker.kwargs.get("alone") else fcntl.LOCK_SH)
        return (yield)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def host(monkeypatch):
    """Runs execute through the real supervisor, in a worker that has NumPy and no GPU."""
    monkeypatch.setenv("PYTHONPATH", str(REPOSITORY / "tests"), prepend=os.pathsep)
    host_worker.install(monkeypatch.setattr)


@pytest.fixture
def remove_compilers(monkeypatch):
    """Call it to make this process see no package of NVIDIA's, as on macOS or Windows."""
    left = {name: number for name, number in packages.installed().items() if "nvidia" not in name}
    return lambda: monkeypatch.setattr(packages, "installed", lambda: left)


@pytest.fixture(scope="session")
def site():
    """The guides, as `make html` built them."""
    folder = Path(os.environ.get("TILEDOC_SITE") or REPOSITORY / "_build" / "html")
    assert (folder / "index.html").exists(), "run make html first, or use make test"
    return folder


@pytest.fixture(scope="session")
def browser():
    from tiledoc.diagram.export import chromium

    with chromium() as launched:
        yield launched


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def serve():
    """Serves a folder on loopback, each on a port (and so an origin) of its own."""
    servers = []

    def start(folder):
        handler = functools.partial(QuietHandler, directory=str(folder))
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
