"""The HTML side of figures: the files in ``_diagrams/``, and the frames that show them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markupsafe import Markup
from sphinx.util.osutil import relative_uri

from tiledoc.diagram.figure import GENERATOR, HOST_SCRIPT, WIDTHS, Figure
from tiledoc.project.files import write_atomically

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.builders import Builder

FOLDER = "_diagrams"
_ADOPTED = re.compile(r"<iframe\b[^>]*\sdata-(tiledoc|tirx-matrix-dataflow)[\s=>]", re.IGNORECASE)


def has_frames(builder: Builder) -> bool:
    """Whether a builder can show frames. EPUB and help formats are HTML, but run no scripts."""
    return builder.format == "html" and not getattr(builder, "embedded", False)


def url(app: Sphinx, docname: str, name: str) -> str:
    """Return the address of a diagram's file, from a page."""
    return relative_uri(app.builder.get_target_uri(docname), f"{FOLDER}/{name}.html")


def frame_html(app: Sphinx, docname: str, name: str, figure: Figure, *, lazy: bool = False) -> str:
    """Write a diagram's frame, with its space reserved, and the links under it."""
    template = Path(__file__).with_name("templates").joinpath("frame.html").read_text("utf-8")
    heights = zip(WIDTHS, figure.heights, strict=True)
    return Markup(template).format(
        name=name,
        url=url(app, docname, name),
        title=figure.title.replace("`", ""),
        reserved=";".join(f"--h{width}:{height}px" for width, height in heights),
        loading="lazy" if lazy else "eager",
    )


def _write(app: Sphinx, name: str, data: bytes) -> None:
    path = Path(app.outdir, FOLDER, name)
    if not path.exists() or path.read_bytes() != data:
        write_atomically(path, data)


def publish_folder(app: Sphinx, folder: str, diagrams: Mapping[str, str]) -> None:
    """Write each diagram's HTML, and remove ours from earlier builds that are gone or broken."""
    files = {f"{name}.html": html for name, html in diagrams.items() if html}
    for path in Path(app.outdir, FOLDER, folder).glob("*.html"):
        if path.name not in files and GENERATOR.encode() in path.read_bytes():
            path.unlink()
    for name, html in files.items():
        _write(app, f"{folder}/{name}", html.encode())


def publish(app: Sphinx, diagrams: Mapping[str, str]) -> None:
    """Write the diagrams, and the script with which other sites embed them."""
    publish_folder(app, ".", diagrams)
    if any(diagrams.values()):
        _write(app, HOST_SCRIPT.name, HOST_SCRIPT.read_bytes())


def add_host_script(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add the host script to each page that has a frame, even one that was written by hand."""
    if has_frames(app.builder) and _ADOPTED.search(context.get("body", "")):
        _write(app, HOST_SCRIPT.name, HOST_SCRIPT.read_bytes())
        app.add_js_file(f"../{FOLDER}/{HOST_SCRIPT.name}")
        app.add_css_file("tiledoc/figures.css")
