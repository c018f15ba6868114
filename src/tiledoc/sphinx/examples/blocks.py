"""Makes of an example the run and the kernel that directives would make."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sphinx.environment import BuildEnvironment

from tiledoc import languages
from tiledoc.examples.document import Program
from tiledoc.examples.gallery import Example, run_name
from tiledoc.languages.python import objects
from tiledoc.model.arch import parse_targets
from tiledoc.model.diagnostics import Diagnostic, InputError, Location, suggest
from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import extras_for
from tiledoc.model.run import Run
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.directive import flag, search_path
from tiledoc.sphinx.examples.documents import conf_line
from tiledoc.sphinx.runs.directive import RunDirective, with_options

#: A whole tutorial, with its benchmarks, takes longer than a run on a page.
DEFAULT_TIMEOUT = 600.0
_IMPORT = re.compile(r"(?m)^\s*(?:from\s+([\w.]+)\s+)?import\s+(.*)")
#: These options of ``kernel-run`` choose or present a directive's own text.
_NOT_FOR_FILES = "file lines start-at start-after end-at end-before continues caption hide-code"


def _python_language(value: str) -> str:
    if languages.get(value.lower()).syntax is not languages.get("python").syntax:
        raise InputError(f"{value} is not written in Python")
    return value.lower()


def _packages(value: str) -> tuple[tuple[str, str], ...]:
    names = sorted({name.partition(".")[0] for name in value.replace(",", " ").split()})
    return tuple((name, str(objects.root_of(name))) for name in names)


_PARSERS: dict[str, Callable[[str], Any]] = {
    **{k: v for k, v in RunDirective.options_known.items() if k not in _NOT_FOR_FILES.split()},
    "arch": parse_targets,
    "show": lambda value: value.lower().replace(",", " ").split(),
    "language": _python_language,
    "packages": _packages,
    "linenos": flag,
    "execute": flag,
}


def _as_written(name: str, value: object) -> str:
    """Write a value of ``conf.py`` as it would stand after the option in a directive."""
    if isinstance(value, list | tuple):
        return ", ".join(f'"{each}"' if name == "data" else str(each) for each in value)
    return "" if value is True or value is None else str(value).strip()


def _problem(env: BuildEnvironment, example: Example, option: str, message: str) -> None:
    problem = f'tiledoc_example_options: "{option}" of {example.path.name}: {message}'
    store.collect(env, Diagnostic(conf_line(env, option), "example", problem))
    env.note_reread()  # The cause may be a package that is installed later.


def options_of(env: BuildEnvironment, example: Example) -> dict[str, Any]:
    options = {}
    for name, value in example.options.items():
        try:
            if name not in _PARSERS:
                known = f"; the options are {', '.join(_PARSERS)}"
                raise InputError(f"is unknown{suggest(name, _PARSERS) or known}")
            # False takes back what an earlier pattern gave.
            if value is not False or _PARSERS[name] is flag:
                options[name] = _PARSERS[name](_as_written(name, value))
        except (InputError, ValueError) as error:
            _problem(env, example, name, str(error))
    return options


def _language(code: str) -> str:
    """Choose the language whose library the code imports. Its hooks then keep what is launched."""
    modules = [
        f"{package}.{name}".lstrip(".")
        for package, names in _IMPORT.findall(code)
        for name in re.findall(r"[\w.]+", names) or [""]
    ]
    for name in extras_for(modules):
        with suppress(InputError):
            if name != "tirx":  # Its kernels are compiled before a run, and not by it.
                return _python_language(name)
    return "python"


def collect_blocks(
    env: BuildEnvironment, example: Example, program: Program, options: dict[str, Any]
) -> tuple[Run, Kernel | None]:
    """A file that needs a GPU is both a run and a kernel, which have the same name and source."""
    name = options.get("name") or run_name(example.docname)
    location = Location(str(example.path), 1)
    folders = search_path(env, (example.folder,), "tiledoc_kernel_path")
    kernel = None
    if not options.get("device"):
        language = options.get("language") or _language(program.source.text)
        offered = [kind.name for kind in languages.get(language).listings]
        asked = options.get("show", offered)
        # One pattern may cover files in several languages, so each takes the listings that it has.
        known = {kind.name for each in languages.names() for kind in _listings(each)}
        for word in (word for word in asked if word not in known):
            _problem(env, example, "show", f'"{word}" is not a listing{suggest(word, known)}')
        targets = options.get("arch") or parse_targets(env.config.tiledoc_arch)
        show = tuple(kind for kind in offered if kind in asked)
        kernel = Kernel(name, language, program.source, targets, location, folders, show=show)
        kernel = kernel._replace(is_script=True)
        store.collect(env, kernel)
    run = Run(name, (name,) if kernel else (), program.source, location, env.docname, folders)
    run, problems = with_options(run, {"timeout": DEFAULT_TIMEOUT, **options})
    run = run._replace(cells=program.cells, packages=options.get("packages", ()))
    store.collect(env, run)
    for problem in problems:
        store.collect(env, Diagnostic(location, "example", problem))
    return run, kernel


def _listings(language: str) -> tuple[Any, ...]:
    try:
        return languages.get(language).listings
    except InputError:
        return ()
