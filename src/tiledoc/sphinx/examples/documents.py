"""Makes a document of each example and each folder of them, and adds nothing to the source tree.

Sphinx opens a document's file itself, and chooses a parser by its ending. So while one of ours
is read, an empty file in the build folder stands in for it, and its parser reads the real one.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any
from weakref import WeakKeyDictionary

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment
from sphinx.errors import ConfigError

from tiledoc import patches
from tiledoc.examples import gallery
from tiledoc.examples.gallery import Example, Gallery
from tiledoc.model.diagnostics import Diagnostic, Location
from tiledoc.model.source import digest
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.watching import watch
from tiledoc.support.files import write_atomically

#: For each markup, the name of our parser's format, which is also the ending of the empty file.
FORMATS = {"rst": "tiledoc-example", "md": "tiledoc-notebook"}
_FOLDERS = (
    'tiledoc_examples maps pages\' folders to examples\' folders, as in {"guide": "../demos"}'
)
_OPTIONS = 'tiledoc_example_options maps patterns to options, as in {"*.py": {"device": "cpu"}}'
_pages: WeakKeyDictionary[BuildEnvironment, dict[str, Example | Gallery]] = WeakKeyDictionary()
_problems: WeakKeyDictionary[BuildEnvironment, list[Diagnostic]] = WeakKeyDictionary()


def pages_of(env: BuildEnvironment) -> Mapping[str, Example | Gallery]:
    """Return what each of our documents is made from."""
    return _pages.get(env, {})


def conf_line(env: BuildEnvironment, text: str) -> Location:
    """Return the first line of ``conf.py`` that has this text."""
    path = store.root_of(env) / "conf.py"
    lines = path.read_text("utf-8", "replace").split("\n") if path.is_file() else []
    return Location(str(path), next((n for n, line in enumerate(lines, 1) if text in line), 1))


def _locate(env: BuildEnvironment, docname: str, file: Path) -> None:
    """Tell Sphinx a document's file. The path is relative, as the search index publishes it."""
    patches.add_document(env, docname, Path(os.path.relpath(file, env.srcdir)))


def _stand_in(app: Sphinx, env: BuildEnvironment, docnames: list[str]) -> None:
    for docname in pages_of(env).keys() & set(docnames):
        file = Path(env.doctreedir, f"page.{FORMATS[pages_of(env)[docname].markup]}")
        if not file.exists():
            write_atomically(file, b"")
        _locate(env, docname, file)


def _step_down(app: Sphinx, doctree: object) -> None:
    """Once a document has been read, warnings should name its real file."""
    if page := pages_of(app.env).get(app.env.docname):
        _locate(app.env, page.docname, page.path)


def _watch_dependencies(app: Sphinx, doctree: object) -> None:
    """Sphinx looks for changed pictures and the like before our documents have been added."""
    env = app.env
    for name in env.dependencies.get(env.docname, ()) if env.docname in pages_of(env) else ():
        watch(env, env.srcdir / name)
        if not (env.srcdir / name).exists():
            env.note_reread()


def _merge(app: Sphinx, env: BuildEnvironment, docnames: set[str], other: object) -> None:
    for docname in pages_of(env).keys() & set(docnames):
        _locate(env, docname, pages_of(env)[docname].path)


def _check_settings(app: Sphinx, config: Config) -> None:
    folders, patterns = config.tiledoc_examples, config.tiledoc_example_options
    if not isinstance(folders, Mapping) or not all(
        isinstance(each, str | os.PathLike) for pair in folders.items() for each in pair
    ):
        raise ConfigError(_FOLDERS)
    if not isinstance(patterns, Mapping) or not all(
        isinstance(pattern, str)
        and isinstance(options, Mapping | None)
        and all(isinstance(name, str) for name in options or ())
        for pattern, options in patterns.items()
    ):
        raise ConfigError(_OPTIONS)
    for target in (t for t in map(Path, folders) if t.is_absolute() or ".." in t.parts):
        raise ConfigError(f'tiledoc_examples: "{target}" is not a folder within the site')
    endings = {f".{name}": name for name in FORMATS.values() if folders}
    # Where notebooks stand among the pages, a toctree may name them with their ending.
    root, taken = store.find_root(app), {*app.registry.source_suffix, *config.source_suffix}
    in_place = (root / stated == app.srcdir / target for target, stated in folders.items())
    if any(in_place) and ".ipynb" not in taken:
        endings[".ipynb"] = FORMATS["md"]
    for ending, name in endings.items():
        app.add_source_suffix(ending, name)
        # Sphinx must not find these files itself, though the build folder may lie within its own.
        config.exclude_patterns = [*config.exclude_patterns, f"**{ending}"]


def _find(env: BuildEnvironment) -> Iterator[Example | Gallery]:
    patterns = env.config.tiledoc_example_options
    for target, stated in env.config.tiledoc_examples.items():
        folder = Path(os.path.normpath(store.root_of(env) / stated))
        try:
            found = gallery.find(PurePosixPath(Path(target)).as_posix(), folder, patterns)
        except OSError as error:
            _problem(env, str(stated), f"cannot read the folder {stated}: {error.strerror}")
            continue
        if not found.examples and not found.sections:
            _problem(env, str(stated), f"{stated} has no script with cells, and no notebook")
        for each in found.walk():
            yield from each.examples
            if patterns.get("index", {}) is not None:
                yield each


def _problem(env: BuildEnvironment, near: str, message: str) -> None:
    _problems[env].append(Diagnostic(conf_line(env, near), "example", message))


def _add_documents(
    app: Sphinx, env: BuildEnvironment, added: set[str], changed: set[str], removed: set[str]
) -> list[str]:
    earlier: dict[str, str] = vars(env).pop("tiledoc_examples", {})
    # A page of the site's own may have taken the name of one of ours since the last build.
    changed.update(earlier.keys() & env.found_docs)
    pages, _problems[env] = _pages.setdefault(env, {}), []
    pages.clear()
    for page in _find(env):
        if page.docname not in env.found_docs:
            pages[page.docname] = page
            _locate(env, page.docname, page.path)
        elif isinstance(page, Example):  # A site may write its own index.
            other = env.doc2path(page.docname)
            problem = (
                f"this is left out, as its page {page.docname} is made from {Path(other).name}; "
                "delete that file if sphinx-gallery generated it, or else leave one of them out"
            )
            _problems[env].append(Diagnostic(Location(str(page.path), 1), "example", problem))
    # A notebook's links depend on which other pages there are.
    others = digest(*sorted(pages))
    now = {name: digest(repr(page), others) for name, page in pages.items()}
    vars(env)["tiledoc_examples"] = now
    for name in now:
        removed.discard(name)
        if name not in env.all_docs:
            added.add(name)
        elif (
            earlier.get(name) != now[name]
            or name in env.reread_always
            or not Path(env.doctreedir, f"{name}.doctree").exists()
        ):
            changed.add(name)
    return []


def _warn(app: Sphinx, results: object) -> None:
    store.warn(_problems.get(app.env, ()))


def _hide_source(app: Sphinx, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if name in pages_of(app.env):
        context.update(sourcename="", page_source_suffix="")


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_examples", {}, "", dict)
    app.add_config_value("tiledoc_example_options", {}, "", dict)
    app.connect("config-inited", _check_settings, priority=600)
    app.connect("env-get-outdated", _add_documents, priority=110)
    app.connect("env-before-read-docs", _stand_in, priority=950)
    app.connect("doctree-read", _step_down, priority=950)
    app.connect("doctree-read", _watch_dependencies, priority=950)
    app.connect("env-merge-info", _merge)
    app.connect("tiledoc-results", _warn)
    app.connect("html-page-context", _hide_source, priority=100)
