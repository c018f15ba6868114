"""The ``tiledoc`` command."""

from __future__ import annotations

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from tiledoc import __version__
from tiledoc.execute.errors import NoGPUError
from tiledoc.model.diagnostics import InputError

#: Each is a module of `tiledoc.commands`, with ``HELP``, ``add_arguments`` and ``run``.
COMMANDS = ("status", "check", "compare", "pack", "run", "merge", "prune", "doctor", "diagram")
_EXIT_CODES = (
    "Exit status: 0 if all is well; 1 if a run, kernel or record is not; "
    "2 if the command cannot do its work; 130 if it is interrupted."
)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tiledoc",
        description="Compile, execute and check the GPU kernels of a Sphinx project.",
        epilog=_EXIT_CODES,
    )
    parser.add_argument("--version", action="version", version=f"tiledoc {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"tiledoc.commands.{name}")
        command = commands.add_parser(
            name, help=module.HELP, description=module.HELP, epilog=_EXIT_CODES
        )
        module.add_arguments(command)
        command.set_defaults(command=module.run)
    args = parser.parse_args(argv)
    # A scheduler ends a job with SIGTERM; the results so far are then saved, as after Ctrl-C.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(args.command(args))
    except InputError as error:
        print(f"{error.location or 'tiledoc'}: error: {error}", file=sys.stderr)
    except NoGPUError as error:
        print(f"tiledoc: error: cannot execute: {error}", file=sys.stderr)
    except OSError as error:
        print(f"tiledoc: error: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return 2
