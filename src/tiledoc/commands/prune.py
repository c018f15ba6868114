"""The ``tiledoc prune`` command, which removes the records and code that no run uses."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from tiledoc.commands import selecting
from tiledoc.commands.output import relative, report
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.project.files import remove_files
from tiledoc.project.staleness import read_records
from tiledoc.records.folder import FILE_NAME, Records

HELP = "remove the records that no run owns, and the code that no record keeps"


def add_arguments(parser: ArgumentParser) -> None:
    selecting.add_project(parser)
    add = parser.add_argument
    add("--stale", action="store_true", help="also remove records whose inputs have changed")
    add("-n", "--dry-run", action="store_true", help="only list what would be removed")


def run(args: Namespace) -> int:
    project = selecting.read(args, wary=True)
    records = Records(project.settings.records)
    if unread := [problem for problem in project.diagnostics if problem.kind == "directive"]:
        report(unread)
        raise InputError("a directive that cannot be read may own a record; nothing was removed")
    stored = sorted(p for p in records.folder.glob("*/*") if FILE_NAME.fullmatch(p.name))
    doomed = [path for path in stored if path.parent.name.lower() not in project.runs]
    for name, history in read_records(project).runs.items() if args.stale else ():
        doomed += [records.path(name, arch) for arch in history.stale]
    doomed = [path for path in doomed if not path.parent.is_symlink()]
    unused = records.code.unused(without=doomed)
    for path in (*doomed, *unused):
        print(relative(Location(str(path), 1)).path)
    if not args.dry_run:
        remove_files([*doomed, *unused], within=records.folder)
    done = f"{'would remove' if args.dry_run else 'removed'} {len(doomed)} of {len(stored)} records"
    print(f"{done}, and {len(unused)} of the files of kept code" if unused else done)
    return 0
