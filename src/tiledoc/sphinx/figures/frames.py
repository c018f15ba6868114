"""The HTML side of figures: the files in ``_diagrams/``, and the frames that show them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.builders import Builder

from tiledoc.diagram.figure import GENERATOR, HOST_SCRIPT, WIDTHS, Figure
from tiledoc.sphinx import pages

FOLDER = "_diagrams"
_ADOPTED = re.compile(r"<iframe\b[^>]*\sdata-(tiledoc|tirx-matrix-dataflow)[\s=>]", re.IGNORECASE)


def has_frames(builder: Builder) -> bool:
    """Whether a builder can show frames. EPUB and help formats are HTML, but run no scripts."""
    return builder.format == "html" and not getattr(builder, "embedded", False)


def url(app: Sphinx, docname: str, name: str) -> str:
    """Return the address of a diagram's file, from a page."""
    return pages.url_of(app, docname, f"{FOLDER}/{name}.html")


def frame_html(app: Sphinx, docname: str, name: str, figure: Figure, *, lazy: bool = False) -> str:
    """Write a diagram's frame, with its space reserved, and the links under it."""
    heights = zip(WIDTHS, figure.heights, strict=True)
    template = pages.templates().get_template("frame.html")
    return template.render(
        name=name,
        follows=figure.follows,
        url=url(app, docname, name),
        title=figure.title.replace("`", ""),
        reserved=";".join(f"--h{width}:{height}px" for width, height in heights),
        loading="lazy" if lazy else "eager",
    )


def publish_folder(app: Sphinx, folder: str, diagrams: Mapping[str, str]) -> None:
    """Write each diagram's HTML, and remove ours from earlier builds that are gone or broken."""
    files = {f"{name}.html": html for name, html in diagrams.items() if html}
    for path in Path(app.outdir, folder).glob("*.html"):
        if path.name not in files and GENERATOR.encode() in path.read_bytes():
            path.unlink()
    for name, html in files.items():
        pages.write(app, f"{folder}/{name}", html.encode())


def publish(app: Sphinx, diagrams: Mapping[str, str]) -> None:
    """Write the diagrams, and the script with which other sites embed them."""
    publish_folder(app, FOLDER, diagrams)
    if any(diagrams.values()):
        pages.write(app, f"{FOLDER}/{HOST_SCRIPT.name}", HOST_SCRIPT.read_bytes())


def add_host_script(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Add the host script to each page that has a frame, even one that was written by hand."""
    if has_frames(app.builder) and _ADOPTED.search(context.get("body", "")):
        pages.write(app, f"{FOLDER}/{HOST_SCRIPT.name}", HOST_SCRIPT.read_bytes())
        app.add_js_file(f"../{FOLDER}/{HOST_SCRIPT.name}")
        app.add_css_file("tiledoc/tiledoc.css")
        app.add_css_file("tiledoc/figures.css")
