"""Sphinx pages whose GPU kernels are compiled, run and checked during the build."""

from __future__ import annotations

from importlib import import_module
from typing import Any

__version__ = "0.2.0"


def setup(app: Any) -> Any:
    """Sphinx's entry point. Imported late, as GPU runners have tiledoc but no Sphinx."""
    return import_module("tiledoc.sphinx").setup(app)
