"""A wheel of the tiledoc that is running, which a site publishes beside its downloads.

tiledoc is not on PyPI, so a reader has no other sure way to get the code that a script imports.

The archive is written here because no library does this job. Build back ends such as hatchling need
the source tree, which an installed package lacks, and the ``wheel`` package has no public API.
Copying the installed ``dist-info`` would not do either: a checkout on ``PYTHONPATH`` has none, and
an editable install's goes out of date.
"""

from __future__ import annotations

import base64
import hashlib
import io
import zipfile
from importlib import metadata
from pathlib import Path

from tiledoc import __version__
from tiledoc.model.packages import CHECKOUT, PACKAGE, requirements
from tiledoc.support.cache import files_in
from tiledoc.support.files import write_atomically

NAME = f"tiledoc-{__version__}-py3-none-any.whl"
_INFO = f"tiledoc-{__version__}.dist-info"
_WHEEL = "Wheel-Version: 1.0\nGenerator: tiledoc\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def publish(folder: Path) -> None:
    """Write the wheel into a folder, unless an equal one is there."""
    members = _members()
    record = "".join(f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in members.items())
    members[f"{_INFO}/RECORD"] = f"{record}{_INFO}/RECORD,,\n".encode()
    # A zip archive ends with its comment, so the last bytes tell whether the file is current.
    stamp, path = _hash(record.encode()).encode(), folder / NAME
    if path.is_file() and path.read_bytes().endswith(stamp):
        return
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = stamp
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    write_atomically(path, buffer.getvalue())


def _members() -> dict[str, bytes]:
    info = {
        "METADATA": _metadata(),
        "WHEEL": _WHEEL,
        "entry_points.txt": "[console_scripts]\ntiledoc = tiledoc.cli:main\n",
        "licenses/LICENSE": _licence(),
    }
    code = {f"tiledoc/{name}": data for name, data in files_in(PACKAGE)}
    return code | {f"{_INFO}/{name}": text.encode() for name, text in info.items()}


def _metadata() -> str:
    lines = ["Metadata-Version: 2.1", "Name: tiledoc", f"Version: {__version__}"]
    lines += ["License: Apache-2.0", "Requires-Python: >=3.11"]
    for extra, needed in sorted(requirements().items()):
        marker = f"; extra == '{extra}'" if extra else ""
        lines += [f"Provides-Extra: {extra}"] if extra else []
        lines += [f"Requires-Dist: {line}{marker}" for line in needed]
    return "\n".join(lines) + "\n"


def _licence() -> str:
    if (CHECKOUT / "src" / "tiledoc") == PACKAGE and (CHECKOUT / "LICENSE").is_file():
        return (CHECKOUT / "LICENSE").read_text("utf-8")
    return metadata.distribution("tiledoc").read_text("licenses/LICENSE") or ""


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
