"""The arguments that name a Sphinx project and some of its runs."""

from __future__ import annotations

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from fnmatch import fnmatchcase
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from tiledoc.commands.output import progress
from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.source import digest
from tiledoc.model.variants import check_reference

if TYPE_CHECKING:
    from tiledoc.project.resolution import Project


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f'expected name=value, not "{text}"')
    return name, value


def add_project(parser: ArgumentParser, *, optional: bool = True) -> None:
    add = parser.add_argument
    add("source", type=Path, nargs="?" if optional else None, default=Path(), metavar="SOURCEDIR",
        help="the folder of the pages")  # fmt: skip
    add("-c", "--conf-dir", type=Path, metavar="PATH", help="the folder of conf.py (SOURCEDIR)")
    add("-d", "--doctree-dir", type=Path, metavar="PATH", help="for caches (~/.cache/tiledoc)")
    add("-D", "--define", type=_setting, action="append", default=[], metavar="NAME=VALUE",
        help="override a setting of conf.py")  # fmt: skip


def add_selection(parser: ArgumentParser) -> None:
    for flag, noun in (("--name", "the run of this name"), ("--page", "the runs of this page")):
        text = f"only {noun}; may be repeated, and may hold * and ?"
        parser.add_argument(flag, action="append", default=[], help=text)


def add_instruments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sanitize",
        action="append_const",
        const="sanitizer",
        dest="instruments",
        default=[],
        help="also run memcheck, racecheck and synccheck",
    )


def read(args: Namespace) -> Project:
    if not find_spec("sphinx"):
        raise InputError("this command reads pages, and so needs Sphinx: pip install sphinx")
    from tiledoc.sphinx.build.reader import read_project

    if not args.source.is_dir():
        raise InputError(f"the source folder {args.source} does not exist")
    source, conf = args.source.resolve(), (args.conf_dir or args.source).resolve()
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tiledoc")
    doctrees = args.doctree_dir or caches / digest(str(source), str(conf))[:16]
    progress("tiledoc: reading pages")
    project = read_project(source, conf, doctrees, dict(args.define))
    return replace(project, settings=project.settings._replace(progress=progress))


def select(project: Project, args: Namespace) -> Project:
    """Narrow a project to the runs that ``--name`` or ``--page`` select."""
    runs = project.runs.values()
    chosen: set[str] = set()
    for noun, patterns in (("name", args.name), ("page", args.page)):
        keys = {run.name: getattr(run, noun).lower() for run in runs}
        for written in patterns:
            forms = {written.lower()}
            if noun == "name":
                # A run with :vary: stands for all of its variants.
                forms = {check_reference(written)} if "(" in written else forms
                varied = [(run.name, run.variant.of) for run in runs if run.variant]
                forms |= {name for name, of in varied if fnmatchcase(of, written.lower())}
            else:
                # A page may be given as a file, from the source folder or from here.
                paths = (Path(written), Path(os.path.relpath(written, args.source)))
                forms |= {os.path.splitext(path.as_posix().lower())[0] for path in paths}  # noqa: PTH122
            found = {name for name, key in keys.items() if any(fnmatchcase(key, f) for f in forms)}
            if not found:
                raise InputError(
                    f'no run has the {noun} "{written}"{suggest(written, keys.values())}'
                )
            chosen |= found
    return project.only(chosen) if chosen else project
