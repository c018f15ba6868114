"""Draws measured figures from results made in memory, or from the project's own records."""

import base64
import struct
import textwrap
import zlib

from support.project import REPOSITORY
from tiledoc.diagram.figure import Diagram, read_spec
from tiledoc.diagram.render.rendering import render
from tiledoc.model.record import STORED_TYPES, Bench, Device, Emitted, Inputs, Record
from tiledoc.model.source import Source
from tiledoc.project.results import Results, Status
from tiledoc.records.folder import Records


def emitted(rows, dtype="int32"):
    values = [value for row in rows for value in row]
    raw = struct.pack(f"<{len(values)}{STORED_TYPES[dtype]}", *values)
    return Emitted(dtype, [len(rows), len(rows[0])], base64.b64encode(zlib.compress(raw)).decode())


def bench(label, seconds, **fields):
    """Its quartiles are a fifth below and a quarter above its median."""
    return Bench(label, seconds, [seconds * 0.8, seconds * 1.25], 20, **fields)


def stamps(*tracks):
    """Each track is (cycle, phase) pairs, with None to end. A stamp costs 10 cycles."""
    rows = [
        [(10 * n + 10) << 8 | 254 for n in range(6)]
        + [(1000 + at) << 8 | (255 if phase is None else phase + 1) for at, phase in track]
        for track in tracks
    ]
    width = max(map(len, rows)) + 2
    return emitted([row + [0] * (width - len(row)) for row in rows], "uint64")


def record(arrays=None, benches=(), device="Test GPU", arch="sm_90"):
    inputs = Inputs("", {}, {})
    made = Record(
        1, "unchecked", inputs, Device(device, arch), {}, [], [], "", arrays or {}, benches
    )
    made.library_launched = True
    return made


def draw(spec, overrides=(), **runs):
    """Each run is given as its current record, or as its whole status."""
    statuses = {
        name: run if isinstance(run, Status) else Status("unchecked", current=[run])
        for name, run in runs.items()
    }
    source = Source.clean(textwrap.dedent(spec).strip("\n"), "spec.yaml")
    return render(Diagram("figure", source), Results(statuses=statuses), overrides)


def draw_recorded(name, old="", new="", overrides=()):
    """One of the site's specs, with an edit, from the committed records."""
    text = read_spec(REPOSITORY / "diagrams" / f"{name}.yaml").text
    assert old in text
    text, records = text.replace(old, new), Records(REPOSITORY / "records")
    statuses = {run: Status("passed", current=records.load(run)[0]) for run in draw(text).runs}
    return draw(text, overrides, **statuses)


def problems(figure):
    return [str(diagnostic) for diagnostic in figure.diagnostics]
