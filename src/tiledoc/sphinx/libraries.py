"""The setting ``tiledoc_libraries``: other people's header folders."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sphinx.errors import ConfigError

from tiledoc.model.kernel import Library
from tiledoc.sphinx.store import root_of

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.environment import BuildEnvironment

_EXPECTED = 'tiledoc_libraries maps names to folders, as in {"cutlass": ["../cutlass/include"]}'


def libraries_of(env: BuildEnvironment) -> tuple[Library, ...]:
    return tuple(
        Library(name, tuple(Path(os.path.normpath(root_of(env) / each)) for each in folders))
        for name, folders in env.config.tiledoc_libraries.items()
    )


def _check(app: Sphinx, config: Config) -> None:
    if not isinstance(config.tiledoc_libraries, Mapping):
        raise ConfigError(_EXPECTED)
    libraries = {}
    for name, stated in config.tiledoc_libraries.items():
        folders = stated if isinstance(stated, list | tuple) else [stated]
        if not folders or not all(isinstance(folder, str | os.PathLike) for folder in folders):
            raise ConfigError(f"{_EXPECTED}, but {name} has {stated!r}")
        if not re.fullmatch(r"[\w.+-]+", str(name)):
            raise ConfigError(f'tiledoc_libraries: a name is one word, not "{name}"')
        libraries[str(name)] = [str(Path(folder).expanduser()) for folder in folders]
    config.tiledoc_libraries = libraries


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_libraries", {}, "env", dict)
    app.connect("config-inited", _check)
