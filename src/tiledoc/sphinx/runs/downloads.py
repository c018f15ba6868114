"""Offers each run as a script and a notebook, beside a wheel of the tiledoc that they import."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from docutils import nodes

from tiledoc.model.phrases import gettext
from tiledoc.model.run import Run
from tiledoc.model.units import three_digits
from tiledoc.project.results import Results
from tiledoc.sphinx import pages
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.exclusion import has_excluded_code
from tiledoc.sphinx.build.hooks import depends

if TYPE_CHECKING:
    from sphinx.application import Sphinx

_FOLDER = "_downloads/tiledoc"
_has_wheel: WeakSet[Sphinx] = WeakSet()


def _offer(app: Sphinx, docname: str, run: Run, known: Results) -> nodes.Element:
    from tiledoc.downloads import wheel
    from tiledoc.downloads.script import data_bytes, notebook_name, script_name, write_downloads

    scanner, name, folder = known.scanner, script_name(run), Path(app.outdir, _FOLDER)
    megabytes, limit = data_bytes(run, scanner) / 1e6, app.config.tiledoc_download_limit
    if megabytes > limit:
        for each in (name, notebook_name(run)):
            (folder / each).unlink(missing_ok=True)
        why = gettext("its data takes %(size)s MB, and tiledoc_download_limit is %(limit)s")
        why %= {"size": three_digits(megabytes), "limit": f"{limit:g}"}
        store.logger.info(
            f"tiledoc: run {run.name} has no download: {why} (tiledoc_download_limit)"
        )
        return pages.note(gettext("This example has no download, because %(why)s.") % {"why": why})
    kernels = [known.kernels[name] for name in run.kernels]
    made = write_downloads(run, kernels, scanner, known.statuses[run.name])
    for each, data in made.items():
        pages.write(app, f"{_FOLDER}/{each}", data)
    if app not in _has_wheel:
        wheel.publish(folder)
        _has_wheel.add(app)
    script, notebook, own = (
        pages.url_of(app, docname, f"{_FOLDER}/{each}") for each in (*made, wheel.NAME)
    )
    return pages.render("download.html", name=name, address=script, notebook=notebook, wheel=own)


def _add_links(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for container in list(doctree.findall(nodes.container)) if pages.is_website(app) else ():
        if name := container.get("tiledoc_run"):
            known = store.results(app.env)
            # Any other run has a duplicate name, or an error that would also break its script.
            run = known.runs[name]
            sound = name in known.inputs and run.location.may_repeat(container["tiledoc_location"])
            if sound and not has_excluded_code(app.env, run):
                container += _offer(app, docname, run, known)


def _note_shown(app: Sphinx, known: Results) -> None:
    """Rewrite a page when its scripts change. They hold kernels and files from other pages too."""
    for page, run in store.collected(app.env, Run):
        for inputs in filter(None, (known.inputs.get(r.name) for r in known.runs_of(run.name))):
            depends(app, page, f"{inputs} {app.config.tiledoc_download_limit}")


def _remove_earlier(app: Sphinx, known: Results) -> None:
    """Remove the scripts of runs that are gone, or that this build excludes."""
    if earlier := list(Path(app.outdir, _FOLDER).glob("*-example.*")):
        from tiledoc.downloads.script import notebook_name, script_name

        runs = (run for run in known.runs.values() if not has_excluded_code(app.env, run))
        offered = {name for run in runs for name in (script_name(run), notebook_name(run))}
        for path in (path for path in earlier if path.name not in offered):
            path.unlink()


def setup(app: Sphinx) -> None:
    app.add_config_value("tiledoc_download_limit", 10, "", (int, float))
    app.connect("tiledoc-results", _note_shown)
    app.connect("tiledoc-results", _remove_earlier)
    app.connect("doctree-resolved", _add_links)
    pages.add_files_where_used(app, "tiledoc-download", "download.css")
