"""The settings, the reference that they ask for, and the names and addresses of its pages."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sphinx.errors import ConfigError
from sphinx.util.display import status_iterator

from tiledoc.headers.discovery import Settings
from tiledoc.headers.reference import Reference
from tiledoc.headers.sections import INSTRUCTIONS, Target, fill_links
from tiledoc.model.diagnostics import Location
from tiledoc.sphinx.build.store import find_root
from tiledoc.sphinx.instructions import instruction_url

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.environment import BuildEnvironment

#: The settings that are lists of paths or patterns. One item alone needs no list around it.
_LISTS = (
    "tiledoc_headers",
    "tiledoc_include_roots",
    "tiledoc_header_exclude_files",
    "tiledoc_header_exclude_symbols",
)
_MOVED = "-tiledoc"
_references: WeakKeyDictionary[BuildEnvironment, Reference] = WeakKeyDictionary()


def reference_of(env: BuildEnvironment) -> Reference | None:
    """Return the header reference, or None if the project documents no headers."""
    return _references.get(env)


def docname_of(env: BuildEnvironment, page: str) -> str:
    return f"{env.config.tiledoc_headers_root}/{page}{_MOVED if page in moved(env) else ''}"


def page_of(env: BuildEnvironment, docname: str) -> str:
    page = docname.removeprefix(docname_of(env, ""))
    return page.removesuffix(_MOVED) if page.removesuffix(_MOVED) in moved(env) else page


def moved(env: BuildEnvironment) -> list[str]:
    """Return the reference's pages whose usual name a page of the site's own has."""
    pages: list[str] = vars(env).setdefault("tiledoc_header_moved", [])
    return pages


def with_addresses(app: Sphinx, docname: str, html: str) -> str:
    """Fill in the links of some HTML. A page name that starts with a slash is the site's own."""
    pages: dict[str, str] = {}

    def address(target: Target) -> str | None:
        page, anchor = target
        if page == INSTRUCTIONS:
            return instruction_url(app, docname, anchor)
        if page not in pages:
            other = page[1:] if page.startswith("/") else docname_of(app.env, page)
            pages[page] = app.builder.get_relative_uri(docname, other)
        if app.builder.name == "singlehtml" and not page.startswith(("file", "topic", "/")):
            return None  # Only what a toctree lists is in that page.
        return f"{pages[page].partition('#')[0]}#{anchor}" if anchor else pages[page] or "#"

    return fill_links(html, address)


def load(app: Sphinx) -> Reference:
    """Bring the reference up to date with the headers."""

    def absolute(paths: list[str]) -> tuple[Path, ...]:
        return tuple(Path(os.path.normpath(find_root(app) / path)) for path in paths)

    def progress(names: list[str]) -> Iterable[str]:
        return status_iterator(names, "documenting headers... ", "purple", len(names))

    config, conf = app.config, Path(app.confdir, "conf.py")
    lines = conf.read_bytes().split(b"\n") if conf.exists() else []
    line = next((n for n, text in enumerate(lines, 1) if text.startswith(b"tiledoc_headers ")), 1)
    settings = Settings(
        absolute(config.tiledoc_headers),
        absolute(config.tiledoc_include_roots),
        tuple(config.tiledoc_header_macros.items()),
        Location(str(conf), line),
        tuple(config.tiledoc_header_aliases.items()),
        config.tiledoc_header_warnings,
        tuple(config.tiledoc_header_exclude_files),
        tuple(config.tiledoc_header_exclude_symbols),
        config.tiledoc_header_private_members,
    )
    cache = Path(app.doctreedir, "tiledoc", "headers")
    _references[app.env] = Reference(settings, cache, progress)
    return _references[app.env]


def _check_settings(app: Sphinx, config: Config) -> None:
    for name in _LISTS:
        value = config[name] or ()
        paths = [value] if isinstance(value, str | Path) else value
        config[name] = [str(path).replace("\\", "/") for path in paths if path]
    root = str(config.tiledoc_headers_root).replace("\\", "/").removeprefix("./").strip("/")
    if any(part in ("", ".", "..") for part in root.split("/")):
        found = config.tiledoc_headers_root
        raise ConfigError(
            f'tiledoc_headers_root is a folder of the site, like "api", not "{found}"'
        )
    config.tiledoc_headers_root = root
    macros = config.tiledoc_header_macros
    if not isinstance(macros, Mapping):
        macros = dict.fromkeys([macros] if isinstance(macros, str) else macros, "")
    table = {re.sub(r"\(.*\)", "()", str(k)).strip(): str(v or "") for k, v in macros.items()}
    for name in table:
        if not name.removesuffix("()").isidentifier():
            raise ConfigError(f'tiledoc_header_macros: expected NAME or NAME(), found "{name}"')
    config.tiledoc_header_macros = table
    config.tiledoc_header_aliases = _aliases(config.tiledoc_header_aliases or {})


def _aliases(stated: object) -> dict[str, str]:
    """Read the aliases from a dict, or from a list of ``name=text`` strings as in a Doxyfile."""
    if isinstance(stated, list | tuple):
        stated = dict(str(line).partition("=")[::2] for line in stated)
    if not isinstance(stated, Mapping):
        raise ConfigError('tiledoc_header_aliases is a dict, such as {"sync": "Waits for all."}')
    table = {str(name).strip().lstrip("\\@"): text for name, text in stated.items()}
    for name, text in table.items():
        if not re.fullmatch(r"[\w-]+(?:\{[1-9]\d?\})?", name) or not isinstance(text, str):
            expected = 'a name such as "sync" or "sync{1}", with a string as its text'
            raise ConfigError(f"tiledoc_header_aliases: expected {expected}, found {name!r}")
    return {name: text.replace("\n", "^^") for name, text in table.items()}


def setup(app: Sphinx) -> None:
    # No page is read again for these: each is rewritten when what it shows has changed.
    for name in _LISTS:
        app.add_config_value(name, [], "", (list, tuple, str))
    app.add_config_value("tiledoc_header_private_members", True, "", bool)
    app.add_config_value("tiledoc_header_macros", {}, "", (dict, list, tuple))
    app.add_config_value("tiledoc_header_aliases", {}, "", (dict, list, tuple))
    app.add_config_value("tiledoc_header_warnings", False, "", bool)
    app.add_config_value("tiledoc_headers_root", "api", "env", str)
    app.connect("config-inited", _check_settings)
