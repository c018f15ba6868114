"""``tiledoc_first_language``: which language a set of sphinx-design tabs opens on."""

from __future__ import annotations

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError

from tiledoc import languages
from tiledoc.model.diagnostics import InputError
from tiledoc.sphinx.kernels.code import kernel_code


def _put_first(app: Sphinx, doctree: nodes.document) -> None:
    if not (language := app.config.tiledoc_first_language.lower()):
        return

    def is_other(tab: nodes.Node) -> bool:
        return all(code.kernel.language != language for code in tab.findall(kernel_code))

    for container in list(doctree.findall(nodes.container)):
        if container.get("design_component") == "tab-set":
            container.children.sort(key=is_other)


def _check(app: Sphinx, config: Config) -> None:
    try:
        if config.tiledoc_first_language:
            languages.get(config.tiledoc_first_language.lower())
    except InputError as error:
        raise ConfigError(f"tiledoc_first_language: {error}") from None


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_first_language", "", "env", str)
    app.connect("config-inited", _check)
    app.connect("doctree-read", _put_first, priority=100)
