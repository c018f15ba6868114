import importlib

import pytest
from support.project import REPOSITORY


@pytest.fixture(scope="session")
def benchmark():
    """Imports a module of ``benchmarks/``."""

    def load(name):
        with pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(REPOSITORY / "benchmarks")
            return importlib.import_module(name)

    return load


@pytest.fixture
def library_of(benchmark, tmp_path):
    """Reads a text as the only header, ``a.h``."""

    def load(text, **settings):
        (tmp_path / "a.h").write_bytes(text if isinstance(text, bytes) else text.encode())
        files = (tmp_path / "a.h",)
        return benchmark("headers_peers").load(files, tmp_path / "cache", tmp_path, **settings)

    return load
