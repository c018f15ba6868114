"""Offers each run as one script, beside a wheel of the tiledoc that the script imports."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from docutils import nodes

from tiledoc.model.run import Run
from tiledoc.model.units import three_digits
from tiledoc.project.files import write_atomically
from tiledoc.project.results import Results
from tiledoc.sphinx import pages, store
from tiledoc.sphinx.build import depends

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_FOLDER = "_downloads/tiledoc"
_has_wheel: WeakSet[Sphinx] = WeakSet()


def _offer(app: Sphinx, docname: str, run: Run, known: Results) -> nodes.Element:
    from tiledoc.project import wheel
    from tiledoc.project.download_script import data_bytes, script_name, write_script

    scanner, name, folder = known.compiler.scanner, script_name(run), Path(app.outdir, _FOLDER)
    megabytes, limit = data_bytes(run, scanner) / 1e6, app.config.tiledoc_download_limit
    if megabytes > limit:
        (folder / name).unlink(missing_ok=True)
        why = (
            f"its data takes {three_digits(megabytes)} MB, and tiledoc_download_limit is {limit:g}"
        )
        store.logger.info(
            f"tiledoc: run {run.name} has no download: {why} (tiledoc_download_limit)"
        )
        return pages.note(f"This example has no download, because {why}.")
    kernels = [known.kernels[name] for name in run.kernels]
    script = write_script(run, kernels, scanner, known.statuses[run.name])
    write_atomically(folder / name, script.encode())
    if app not in _has_wheel:
        wheel.publish(folder)
        _has_wheel.add(app)
    script_url, wheel_url = (
        pages.url_of(app, docname, f"{_FOLDER}/{n}") for n in (name, wheel.NAME)
    )
    return pages.render("download.html", name=name, address=script_url, wheel=wheel_url)


def _add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)) if pages.is_website(app) else ():
        if name := container.get("tiledoc_run"):
            known = store.results(app.env)
            # Any other run has a duplicate name, or an error that would also break its script.
            if name in known.inputs and known.runs[name].location == container["tiledoc_location"]:
                container += _offer(app, docname, known.runs[name], known)


def _note_shown(app: Sphinx, known: Results) -> None:
    """Rewrite a page when its scripts change. They hold kernels and files from other pages too."""
    for page, run in store.collected(app.env, Run):
        if inputs := known.inputs.get(run.name):
            depends(app, page, f"{inputs} {app.config.tiledoc_download_limit}")


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_download_limit", 10, "", (int, float))
    app.connect("tiledoc-results", _note_shown)
    app.connect("doctree-resolved", _add_links)
    pages.add_files_where_used(app, "tiledoc-download", "download.css")
