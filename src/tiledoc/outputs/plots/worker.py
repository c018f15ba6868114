"""Keeps a run's figures. Matplotlib is loaded only for the runs that import it."""

from __future__ import annotations

import base64
import importlib
import io
import os
import struct
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from tiledoc import patches
from tiledoc.execute.worker import cells
from tiledoc.execute.worker.interop.on_import import on_import
from tiledoc.execute.worker.state import record_version, state
from tiledoc.model.text import printable
from tiledoc.outputs.plots import PLOTS, SIGNATURE, Plot

#: The most that one record keeps of pictures.
MAX_BYTES = 16 << 20
_MAX_TEXT = 400
#: The values that drawing functions return, which say nothing that the figure does not.
_DRAWERS = ("matplotlib.", "mpl_toolkits.", "seaborn.")


def prepare() -> None:
    """Load Matplotlib, which takes longer than most scripts, and what it loads to draw."""
    os.environ["MPLBACKEND"] = "agg"
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.loglog([1, 10], label="_")
    pyplot.savefig(io.BytesIO(), format="png")
    pyplot.close()


def start() -> None:
    os.environ["MPLBACKEND"] = "agg"
    # No record would notice a change to this machine's own matplotlibrc.
    on_import("matplotlib", lambda matplotlib: matplotlib.rcdefaults())
    on_import("matplotlib.pyplot", _replace_show)
    state.collectors.append(_collect)
    state.presenters.append(_present)


def _replace_show(pyplot: Any) -> None:
    def show(original: object, *args: object, block: bool | None = None) -> None:
        """Keep the open figures and close them, as a reader would close their windows."""
        if block is not False:
            _collect()

    patches.wrap("matplotlib.pyplot:show", show, pyplot)
    patches.wrap("matplotlib.figure:Figure.show", lambda *args, **named: None)


def _collect() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            _keep_figure(pyplot.figure(number))


def _present(value: Any) -> bool:
    figures = sys.modules.get("matplotlib.figure")
    if figures and isinstance(value, figures.Figure):
        _keep_figure(value)
    elif png := _png_of(value):
        _keep(png, "Picture.")
    else:
        return bool(figures) and _is_drawing(value)
    return True


def _png_of(value: object) -> bytes:
    """IPython's ``Image`` offers any file whose name ends in ``.png``, even if it holds a JPEG."""
    offered = cells.representation(value, "png") or b""
    data = base64.b64decode(offered) if isinstance(offered, str) else bytes(offered)
    return data if data.startswith(SIGNATURE) else b""


def _is_drawing(value: Any, depth: int = 2) -> bool:
    if type(value).__module__.startswith(_DRAWERS):
        return True
    if type(value) is np.ndarray:  # It may be an array of axes.
        value = list(value.flat[:1])
    if type(value) is dict:
        value = list(value.values())
    parts = value[:4] if depth and type(value) in (list, tuple) else ()
    return any(_is_drawing(part, depth - 1) for part in parts)


def _keep_figure(figure: Any) -> None:
    # An instrument's execution is not shown, and an empty figure has only its background.
    if not state.under and figure.get_children()[1:]:
        record_version("Matplotlib", sys.modules["matplotlib"].__version__)
        picture = io.BytesIO()
        # Without Matplotlib's version in it, the file changes only if the picture does.
        options: dict[str, object] = {"format": "png", "metadata": {"Software": None}}
        if state.job and state.job.run.source.path.endswith(".ipynb"):
            options["bbox_inches"] = "tight"  # Jupyter widens a figure to all that is drawn.
        figure.savefig(picture, **options)
        _keep(picture.getvalue(), _describe(figure))
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)


def _keep(png: bytes, text: str) -> None:
    plots = state.record.sections.setdefault(PLOTS.key, [])
    if len(png) + sum(len(plot.data) for plot in plots) * 3 // 4 > MAX_BYTES:
        raise ValueError(f"its plots take more than the {MAX_BYTES >> 20} MB that a record keeps")
    width, height = struct.unpack_from(">II", png, 16)
    plots.append(Plot(*cells.place(), text, base64.b64encode(png).decode(), width, height))


def _describe(figure: Any) -> str:
    """Write a text alternative from the figure's own titles, axis labels and legends."""
    said = dict.fromkeys(" ".join(text.split()) for text in _words(figure) if text.strip())
    text = printable(f"Plot: {'; '.join(said)}." if said else "A plot with no title or labels.")
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}…"


def _words(figure: Any) -> Iterator[str]:
    yield from (text.get_text() for text in figure.texts)
    for axes in figure.axes:
        yield from map(axes.get_title, ("left", "center", "right"))
        yield " against ".join(filter(None, [axes.get_ylabel(), axes.get_xlabel()]))
    for legend in filter(None, [*(axes.get_legend() for axes in figure.axes), *figure.legends]):
        names = ", ".join(text.get_text() for text in legend.get_texts())
        yield f"with {names}" if names else ""
