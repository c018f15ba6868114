"""``tiledoc diagram``: renders a spec with no Sphinx project, makes pictures, or tests diagrams."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc.commands.output import report
from tiledoc.diagram.figure import HOST_SCRIPT
from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import read_text
from tiledoc.support.files import write_atomically

HELP = "render a diagram's spec to HTML, PNG or SVG, draft one, or test diagrams in a browser"
_SPEC_ENDINGS = (".yaml", ".yml")
_PAGE_ENDINGS = (".html", ".htm")
_PICTURE_ENDINGS = (".png", ".svg")
_WIDTHS = range(300, 2001)
_DEFAULT_WIDTH = 760
_MAX_PAGE_BYTES = 16 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument(
        "spec",
        nargs="?",
        type=Path,
        metavar="SPEC",
        help="the spec to render; for a picture, also a diagram's HTML file",
    )
    task.add_argument(
        "--test",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="check the height, theme and overflow of HTML files or specs, in Chromium",
    )
    task.add_argument(
        "--draft", action="store_true", help="write the dataflow of --kernel as a spec to edit"
    )
    task.add_argument("--schema", action="store_true", help="write the JSON Schema of specs")
    task.add_argument("--host-script", action="store_true", help="write embed.js")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a name that ends in .png, or in .svg for a chart, makes a picture; "
        "the default is HTML on standard output",
    )
    parser.add_argument(
        "--theme",
        type=str.lower,
        choices=("light", "dark"),
        help="a picture's colours; the default is light",
    )
    parser.add_argument(
        "--width",
        type=int,
        metavar="PIXELS",
        help=f"a picture's width; the default is {_DEFAULT_WIDTH}",
    )
    parser.add_argument(
        "--kernel",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="the .cu, .ptx or .py (TIRx) source of each kernel that the spec names, in its order",
    )
    parser.add_argument(
        "--entry", metavar="NAME", help="the entry function to draft, if the file has several"
    )
    parser.add_argument(
        "--arch", help="what to compile them for; the default is PTX's .target, or else sm_80"
    )
    parser.add_argument(
        "--templates",
        type=Path,
        default=Path("_templates"),
        metavar="FOLDER",
        help="whose tiledoc/ holds overrides; the default is _templates",
    )


def run(args: argparse.Namespace) -> int:
    if args.entry and not args.draft:
        raise InputError("--entry goes with --draft; a spec names its entry with the key entry")
    if args.test:
        return _test(args)
    if args.output and args.output.resolve() in (p.resolve() for p in _inputs(args)):
        raise InputError(f"-o would overwrite {args.output}; choose another file")
    if args.spec and args.output and args.output.suffix.lower() in _PICTURE_ENDINGS:
        return _picture(args)
    if args.theme or args.width is not None or (args.spec and _is_page(args.spec)):
        raise InputError("to make a picture, give -o a name that ends in .png or .svg")
    status = 0
    if args.schema:
        from tiledoc.diagram.spec.schema import json_schema

        text = json_schema()
    elif args.host_script:
        text = HOST_SCRIPT.read_text("utf-8")
    elif args.draft:
        text, status = _draft(args)
    else:
        text, status = _render(args.spec, args)
    if text and args.output:
        write_atomically(args.output, text.encode())
    else:
        sys.stdout.buffer.write(text.encode())
    return status


def _inputs(args: argparse.Namespace) -> list[Path]:
    return [path for path in (args.spec, *args.kernel) if path]


def _render(spec: Path, args: argparse.Namespace) -> tuple[str, int]:
    """Return the HTML and the exit status. The HTML is empty if the spec cannot be drawn."""
    from tiledoc.diagram.render.without_project import render_alone

    figure = render_alone(spec, args.kernel, args.arch, args.templates / "tiledoc")
    report(figure.diagnostics)
    return figure.html, int(bool(figure.diagnostics)) if figure.html else 2


def _draft(args: argparse.Namespace) -> tuple[str, int]:
    from tiledoc.diagram.render.without_project import draft_alone

    if len(args.kernel) != 1:
        raise InputError("--draft needs one kernel, as in --draft --kernel scale.cu")
    if args.output and args.output.suffix.lower() in (*_PICTURE_ENDINGS, *_PAGE_ENDINGS):
        raise InputError("--draft writes a spec; give -o a name that ends in .yaml")
    text, problems = draft_alone(args.kernel[0], args.arch, args.entry or "")
    report(problems)
    return text, int(bool(problems)) if text else 2


def _is_page(path: Path) -> bool:
    return path.suffix.lower() in _PAGE_ENDINGS


def _picture(args: argparse.Namespace) -> int:
    from tiledoc.diagram.export import chromium, picture

    width = _DEFAULT_WIDTH if args.width is None else args.width
    if width not in _WIDTHS:
        raise InputError(f"--width is from {_WIDTHS[0]} to {_WIDTHS[-1]} pixels, not {width}")
    if _is_page(args.spec):
        html, status = read_text(args.spec, _MAX_PAGE_BYTES), 0
    else:
        html, status = _render(args.spec, args)
    if html or not status:
        with chromium() as browser:
            data = picture(browser, html, args.output.suffix.lower(), args.theme or "light", width)
        write_atomically(args.output, data)
    return status


def _test(args: argparse.Namespace) -> int:
    from tiledoc.diagram.export import check_file, chromium

    for path in args.test:
        if not path.is_file():
            raise InputError(f"no file {path}")
    status = 0
    with TemporaryDirectory() as scratch, chromium() as browser:
        for given in args.test:
            path = given
            if given.suffix.lower() in _SPEC_ENDINGS:
                html, rendered = _render(given, args)
                status = max(status, rendered)
                if not html:
                    continue
                path = Path(scratch, "diagram.html")
                path.write_text(html, "utf-8")
            problems = check_file(browser, path)
            print("\n".join(f"{given}: {problem}" for problem in problems or ["ok"]))
            status = max(status, int(bool(problems)))
    return status
