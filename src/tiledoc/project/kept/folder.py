"""The files of kept code: ``_code/<kernel>-<target>-<digest>.json.gz``, among the records."""

from __future__ import annotations

import contextlib
import hashlib
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from tiledoc.model.binary import Binary
from tiledoc.model.record import Kept
from tiledoc.project.files import remove_files, write_atomically

NAME = "_code"
#: The most that one record keeps, as JSON before it is compressed.
MAX_BYTES = 32 << 20
_GZIP = 31
_FILE_NAME = re.compile(r"[\w-]+-sm_\w+-([0-9a-f]{24})\.json\.gz")
_MENTION = re.compile(rb'"digest": "([0-9a-f]{24})"')


def _digest(key: str, data: bytes) -> str:
    """Hash a file with its kernel's key, so that another kernel's code can never match."""
    return hashlib.sha256(key.encode() + data).hexdigest()[:24]


def mentioned(record: bytes) -> set[str]:
    """Find the digests in a record's text, even if it has a merge conflict or is cut short."""
    return {digest.decode() for digest in _MENTION.findall(record)}


class CodeFolder:
    def __init__(self, records: Path) -> None:
        self.folder = records / NAME
        self._intact: dict[tuple[str, str], bytes] = {}

    def path(self, kept: Kept) -> Path:
        return self.folder / f"{kept.kernel}-{kept.target}-{kept.digest}.json.gz"

    def knows(self, kernel: str) -> bool:
        """Whether there is code of any version of this kernel."""
        return any(self.folder.glob(f"{kernel}-sm_*"))

    def holds(self, kept: Kept, key: str) -> bool:
        """Whether the file is there, undamaged, and made from the kernel that has this key."""
        identity = f"{key} {kept.target}", kept.digest
        if identity not in self._intact:
            with contextlib.suppress(OSError, ValueError):
                data = self.path(kept).read_bytes()
                if _digest(identity[0], data) == kept.digest:
                    self._intact[identity] = data
        return identity in self._intact

    def load(self, kept: Kept, key: str) -> Binary:
        """Read the code in a file. Call `holds` first."""
        from tiledoc.project.kept.encoding import decode

        data = self._intact[f"{key} {kept.target}", kept.digest]
        return decode(zlib.decompress(data, _GZIP))._replace(ran=kept.ran)

    def store(self, binary: Binary, encoded: bytes, key: str) -> Kept:
        data = zlib.compress(encoded, 6, _GZIP)
        digest = _digest(f"{key} {binary.target}", data)
        kept = Kept(binary.kernel, binary.target, binary.variant, binary.ran, digest)
        if not self.holds(kept, key):
            write_atomically(self.path(kept), data)
        return kept

    def files(self) -> dict[Path, str]:
        """List each file with its digest. A folder that is a link may serve other projects too."""
        paths = [] if self.folder.is_symlink() else sorted(self.folder.glob("*"))
        return {path: name[1] for path in paths if (name := _FILE_NAME.fullmatch(path.name))}

    def unused(self, without: Collection[Path] = ()) -> list[Path]:
        """List the files that no record names, ignoring the records at the paths in ``without``."""
        records = (path for path in self.folder.parent.glob("*/*.json") if path not in without)
        used = {d for path in records if path.is_file() for d in mentioned(path.read_bytes())}
        return [path for path, digest in self.files().items() if digest not in used]

    def discard(self, digests: Collection[str]) -> None:
        """Delete those of these files that no record names any more."""
        if digests:
            files = self.files()
            remove_files((p for p in self.unused() if files[p] in digests), self.folder.parent)
            self._intact = {
                key: data for key, data in self._intact.items() if key[1] not in digests
            }
