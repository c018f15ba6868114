"""Records that are made up, for runs that have no kernel and the code ``print(1)``."""

import base64
import struct
import zlib

from tiledoc.model.record import Bench, Check, Device, Emitted, Inputs, Record
from tiledoc.model.source import digest
from tiledoc.records.folder import Records
from tiledoc.records.format import encode
from tiledoc.support.files import write_atomically


def emitted(*values, shape=None):
    data = zlib.compress(struct.pack(f"<{len(values)}i", *values))
    return Emitted("int32", shape or [len(values)], base64.b64encode(data).decode())


def bench(label, seconds, spread=0.01, **more):
    """Its quartiles lie this share below and above its median."""
    return Bench(label, seconds, [seconds * (1 - spread), seconds * (1 + spread)], 7, **more)


def record(*benches, gpu="H100", arch="sm_90", errors=(("y", 0.25),), **emits):
    return Record(
        format=1,
        state="passed",
        inputs=Inputs(digest("print(1)"), {}, {}),
        device=Device(gpu, arch),
        toolchain={},
        launches=[],
        checks=[Check(label, 1, True, [1], "float32", 0, 1, error) for label, error in errors],
        stdout="",
        emitted=emits,
        benches=list(benches),
    )


def save(project, made, name="copy"):
    write_atomically(Records(project.path / "records").path(name, made.device.arch), encode(made))
