"""The Sphinx side of tiledoc: directives that collect, and hooks that build and write."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from tiledoc import __version__

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

_PARTS = (
    "build.store", "build.domain", "build.hooks", "build.exclusion", "site.ref_labels",
    "site.translation", "pages", "kernels.code", "kernels.directive", "runs.directive",
    "runs.panel", "figures.directive", "figures.gallery", "kernels.listings", "instructions",
    "runs.downloads", "runs.values", "kernels.excerpts", "headers", "site.outline", "site.search",
    "kernels.tabs", "kernels.highlighting", "build.watching", "build.unread", "examples",
    "runs.variants", "runs.quoted",
)  # fmt: skip
#: Raise this when what directives collect has changed, to have every page read again.
_ENV_VERSION = 11


def setup(app: Sphinx) -> ExtensionMetadata:
    app.require_sphinx((8, 2))
    # Sphinx's own `env_version` would change the searchindex.js of every site.
    app.add_config_value("_tiledoc_env_version", f"{__version__} {_ENV_VERSION}", "env", str)
    for part in _PARTS:
        import_module(f"{__name__}.{part}").setup(app)
    return {
        "version": __version__,
        "parallel_read_safe": True,
        "parallel_write_safe": True,
    }
