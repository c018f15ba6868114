"""The ``tiledoc prune`` command, which removes the records and code that no run uses.

A run that this reading of the pages missed looks like a run that was deleted, and its record may
take a GPU to make again. So a record goes only if Git can give it back, or the user names it.
"""

from __future__ import annotations

import os
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tiledoc.commands import selecting
from tiledoc.commands.output import relative, report
from tiledoc.model.diagnostics import InputError, Location, suggest
from tiledoc.model.phrases import counted
from tiledoc.project.resolution import Project
from tiledoc.project.staleness import read_records
from tiledoc.records.folder import FILE_NAME, Records
from tiledoc.support.files import locked, remove_files

HELP = "remove the records that no run owns, if they are committed or you name them"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    add = parser.add_argument
    add("--stale", action="store_true", help="also remove records whose inputs have changed")
    add("--name", action="append", default=[], type=str.lower,
        help="only this run's records, even if not committed; may be repeated")  # fmt: skip
    add("-n", "--dry-run", action="store_true", help="only list what would be removed")


def run(args: Namespace) -> int:
    project = selecting.read(args)
    if unread := [problem for problem in project.diagnostics if problem.kind == "directive"]:
        report(unread)
        raise InputError("a directive that cannot be read may own a record; nothing was removed")
    if not project.settings.records.is_dir():
        print("there are no records")
        return 0
    with locked(project.settings.records):
        _prune(project, args)
    return 0


def _prune(project: Project, args: Namespace) -> None:
    records = Records(project.settings.records)
    stored = sorted(p for p in records.folder.glob("*/*") if FILE_NAME.fullmatch(p.name))
    unowned = [path for path in stored if path.parent.name.lower() not in project.runs]
    for name, history in read_records(project).runs.items() if args.stale else ():
        unowned += [records.path(name, arch) for arch in history.stale]
    runs = {path: path.parent.name.lower() for path in unowned if not path.parent.is_symlink()}
    for name in (name for name in args.name if name not in runs.values()):
        why = ", as that run exists" if name in project.runs else suggest(name, runs.values())
        raise InputError(f'there is no record of "{name}" to remove{why}')
    if args.name:
        doomed = [path for path, name in runs.items() if name in args.name]
    else:
        committed = _committed(records.folder)
        doomed = [path for path in runs if path in committed]
    unused = records.code.unused(without=doomed)
    for path in (*doomed, *unused):
        print(relative(Location(str(path), 1)).path)
    if not args.dry_run:
        remove_files([*doomed, *unused], within=records.folder)
    done = f"{'would remove' if args.dry_run else 'removed'} {len(doomed)} of {len(stored)} records"
    print(f"{done}, and {len(unused)} of the files of kept code" if unused else done)
    if not args.name and (spared := [path for path in runs if path not in doomed]):
        options = " ".join(dict.fromkeys(f"--name {runs[path]}" for path in spared))
        print(f"kept {counted(len(spared), 'record')} that Git could not give back", end="")
        print(f"; to remove for good, add {options}")


def _committed(folder: Path) -> set[Path]:
    """Return the files whose very contents are in the last commit. Outside Git there are none."""

    def git(*args: str, given: bytes = b"") -> bytes:
        command = ["git", "-C", str(folder), *args]
        return subprocess.run(command, input=given, capture_output=True, check=True).stdout

    try:
        listing = git("ls-tree", "-rz", "HEAD").split(b"\0")[:-1]
        entries = (entry.split(b"\t", 1) for entry in listing)
        hashes = {folder / os.fsdecode(name): about.split()[2] for about, name in entries}
        present = [path for path in hashes if FILE_NAME.fullmatch(path.name) and path.is_file()]
        now = git("hash-object", "--stdin-paths", given=b"".join(b"%s\n" % p for p in present))
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {path for path, found in zip(present, now.split(), strict=True) if hashes[path] == found}
