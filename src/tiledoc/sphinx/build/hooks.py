"""Settings, and the hook that compiles and executes once every page has been read."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sphinx.config import ENUM
from sphinx.errors import ConfigError

from tiledoc import languages, patches
from tiledoc.execute import devices
from tiledoc.model.arch import gpu_of, parse_targets
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.source import digest
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request, WantedEntry
from tiledoc.project.resolution import Project, Settings, resolve
from tiledoc.project.results import Results
from tiledoc.records.code import CodeFolder
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.rewriting import Ledger
from tiledoc.sphinx.build.watching import Watched
from tiledoc.support.cache import Cache

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config
    from sphinx.environment import BuildEnvironment

#: The builder with which commands read a project. They compile and execute for themselves.
READER = "tiledoc-read"
_MODES = ("auto", "always", "never")
_COMPILE_MODES = ("auto", "always")
_shown: WeakKeyDictionary[BuildEnvironment, dict[str, list[str]]] = WeakKeyDictionary()
_ledgers: WeakKeyDictionary[BuildEnvironment, Ledger] = WeakKeyDictionary()


def depends(app: Sphinx, docname: str, fingerprint: str) -> None:
    """Have a page rewritten whenever this fingerprint changes. Call it in ``tiledoc-results``."""
    _shown[app.env].setdefault(docname, []).append(fingerprint)


def project_of(app: Sphinx, more: Iterable[Diagnostic] = ()) -> Project:
    """Resolve the blocks that were read, with the problems of their directives and ``more``."""
    settings = Settings(
        root=store.root_of(app.env),
        records=store.root_of(app.env) / app.config.tiledoc_records,
        cache=_cache(app),
        gpus=tuple(map(gpu_of, _gpus(app.config))),
        compile_all=app.config.tiledoc_compile == "always",
        progress=store.logger.info,
    )
    kernels = [kernel for _, kernel in store.collected(app.env, Kernel)]
    runs = [run for _, run in store.collected(app.env, Run)]
    problems = [problem for _, problem in store.collected(app.env, Diagnostic)]
    return resolve(settings, kernels, runs, [*problems, *more])


def cache_of(app: Sphinx) -> Cache:
    return Cache(_cache(app))


def _cache(app: Sphinx) -> Path:
    return Path(os.environ.get("TILEDOC_CACHE") or Path(app.doctreedir, "tiledoc"))


def _check_cache(folder: Path) -> None:
    """Say if the cache cannot be written. That only slows builds, so it is not a warning."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        store.logger.info(f"tiledoc: {folder} cannot be written, so nothing is cached")


def _start_compilers(app: Sphinx, doctree: object) -> None:
    """In a first build, start loading the compilers while the pages are still being read."""
    if app.parallel > 1 or app.builder.name == READER or (_cache(app) / "compiled").exists():
        return
    kept = CodeFolder(store.root_of(app.env) / app.config.tiledoc_records)
    for kernel in store.on_page(app.env, Kernel):
        due = app.config.tiledoc_compile == "always" or not kept.knows(kernel.name)
        if due and not languages.get(kernel.language).missing(kernel):
            from tiledoc.compile import batch

            batch.start_early(kernel)


def _gpus(config: Config) -> tuple[str, ...]:
    stated = config.tiledoc_gpus
    text = stated if isinstance(stated, str) else " ".join(map(str, stated))
    return parse_targets(text) if text else ()


def _check_settings(app: Sphinx, config: Config) -> None:
    mode = config.tiledoc_execute = str(config.tiledoc_execute).lower()
    if mode not in _MODES:
        raise ConfigError(f'tiledoc_execute is auto, always or never, not "{mode}"')
    mode = config.tiledoc_compile = str(config.tiledoc_compile).lower()
    if mode not in _COMPILE_MODES:
        raise ConfigError(f'tiledoc_compile is auto or always, not "{mode}"')
    try:
        _gpus(config)
        parse_targets(config.tiledoc_arch)
    except InputError as error:
        raise ConfigError(f"tiledoc_gpus and tiledoc_arch: {error}") from None
    for name in ("tiledoc_kernel_path", "tiledoc_diagram_path"):
        value = config[name]
        config[name] = list(map(str, [value] if isinstance(value, str | Path) else value))
    known = [name for name in config.values if name.startswith("tiledoc_")]
    for name in patches.names_in_conf(config):
        if name.startswith("tiledoc_") and name not in known:
            problem = f"{name} is not a setting{suggest(name, known)}"
            store.warn([Diagnostic(Location(f"{app.confdir}/conf.py", 1), "setting", problem)])


def _build(app: Sphinx, env: BuildEnvironment) -> list[str]:
    if app.builder.name == READER:
        return []
    # Loading records triggers a full garbage collection, which would needlessly scan all of
    # Sphinx's objects.
    gc.freeze()
    _check_cache(_cache(app))
    results = _results(app)
    store.publish(env, results)
    store.warn(results.diagnostics)
    _shown[env] = {}
    app.emit("tiledoc-results", results)
    # A page that was read for one builder, or for one named page, has yet to be written for others.
    for page, file in store.collected(env, Watched):
        depends(app, page, file.contents)
    fingerprints = {page: digest(*_shown[env].get(page, ())) for page in env.found_docs}
    _ledgers[env] = Ledger(app, fingerprints)
    return _ledgers[env].outdated()


def _results(app: Sphinx) -> Results:
    project, mode = project_of(app), app.config.tiledoc_execute
    runs = [project.runs[name] for name in project.inputs if mode != "never"]
    gpus, absence = devices.available(runs, cache_of(app))
    entries = {entry for _, entry in store.collected(app.env, WantedEntry)}
    request = Request(gpus, again=mode == "always", listings=True, entries=entries)
    results, _, obstacle = build(project, request)
    error, conf = obstacle or absence, Location(str(project.settings.root / "conf.py"), 1)
    if isinstance(error, OSError):
        store.warn([Diagnostic(conf, "record", f"a record could not be stored: {error}")])
    elif error and mode == "always":
        store.warn([Diagnostic(conf, "gpu", f'tiledoc_execute is "always", but {error}')])
    elif error and error.present:
        store.logger.info(f"tiledoc: not executing, as {error}")
    return results


def _finish(app: Sphinx, error: Exception | None) -> None:
    gc.unfreeze()
    if batch := sys.modules.get("tiledoc.compile.batch"):
        batch.stop_unused()
    if (ledger := _ledgers.pop(app.env, None)) and error is None:
        ledger.close()


def setup(app: Sphinx) -> None:
    paths = (list, tuple, str)
    app.add_config_value("tiledoc_execute", "auto", "", ENUM(*_MODES))
    app.add_config_value("tiledoc_compile", "auto", "", ENUM(*_COMPILE_MODES))
    app.add_config_value("tiledoc_gpus", [], "", paths)
    app.add_config_value("tiledoc_arch", "sm_80", "env", str)
    app.add_config_value("tiledoc_records", "records", "", (str, type(Path())))
    app.add_config_value("tiledoc_kernel_path", ["kernels"], "env", paths)
    app.add_config_value("tiledoc_diagram_path", ["diagrams"], "env", paths)
    app.add_event("tiledoc-results")
    app.connect("config-inited", _check_settings)
    app.connect("doctree-read", _start_compilers)
    app.connect("env-updated", _build)
    app.connect("build-finished", _finish)
