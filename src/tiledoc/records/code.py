"""The files of kept code: ``_code/<kernel>-<target>-<digest>.json.gz``, among the records."""

from __future__ import annotations

import contextlib
import hashlib
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tiledoc.model.binary import Binary, with_lines
from tiledoc.model.kernel import answers_to
from tiledoc.model.record import MAX_LISTED, Kept, Record
from tiledoc.records.format import decode_binary, encode_binary
from tiledoc.support.files import remove_files, write_atomically

NAME = "_code"
#: The most that one record keeps, as JSON before it is compressed.
MAX_BYTES = 32 << 20
TOO_LARGE = f"has more code than the {MAX_BYTES >> 20} MB that one record may keep"
_GZIP = 31
_FILE_NAME = re.compile(r"[\w-]+-sm_\w+-([0-9a-f]{24})\.json\.gz")
#: A file's number and a line of it, in PTX.
_PLACE = re.compile(r"((?:\.loc|inlined_at)\s+(\d+)\s+)(\d+)")
_MENTION = re.compile(rb'"digest": "([0-9a-f]{24})"')


def _digest(key: str, data: bytes) -> str:
    """Hash a file with its kernel's key, so that another kernel's code can never match."""
    return hashlib.sha256(key.encode() + data).hexdigest()[:24]


def mentioned(record: bytes) -> set[str]:
    """Find the digests in a record's text, even if it has a merge conflict or is cut short."""
    return {digest.decode() for digest in _MENTION.findall(record)}


def _launched(record: Record, binary: Binary) -> set[str]:
    """Return the symbols of the launched entries, or none if they are not known for sure."""
    names = {launch.entry for launch in record.launches if launch.kernel == binary.kernel}
    if len(record.launches) >= MAX_LISTED:
        return set()
    return {entry.symbol for entry in binary.entries if names & {entry.name, entry.symbol}}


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
        data = self._intact[f"{key} {kept.target}", kept.digest]
        return decode_binary(zlib.decompress(data, _GZIP))._replace(ran=kept.ran)

    def keep(self, record: Record, key_of: Callable[[str], str]) -> Iterator[Kept]:
        """Store what is worth keeping of a new record's binaries."""
        from tiledoc.ptx import pruning

        room = MAX_BYTES
        for binary in record.binaries:
            reduced, launched = pruning.portable(binary), _launched(record, binary)
            if launched and len(binary.ptx or binary.cubin) > pruning.WHOLE_BYTES:
                reduced = pruning.only(reduced, launched)
            encoded, key = encode_binary(reduced), key_of(binary.kernel)
            kept = Kept(binary.kernel, binary.target, binary.variant, binary.ran, digest="")
            if len(encoded) <= room:
                room -= len(encoded)
                data = zlib.compress(encoded, 6, _GZIP)
                kept.digest = _digest(f"{key} {binary.target}", data)
                if not self.holds(kept, key):
                    write_atomically(self.path(kept), data)
            yield kept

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


class Moves(NamedTuple):
    """Where lines of code are now, if comments have been edited since the code was kept."""

    kernel: Mapping[int, int]
    #: The same for each of the project's headers, by its name.
    files: Mapping[str, Mapping[int, int]]

    def applied(self, binary: Binary) -> Binary:
        listed = re.findall(r'(?m)^\s*\.file (\d+) "([^"]*)"', binary.ptx) if self.files else []
        files = {
            n: self.files[name] for n, name in listed if name in self.files.keys() - {binary.file}
        }

        def place(found: re.Match[str]) -> str:
            lines = files.get(found[2])
            return found[0] if lines is None else f"{found[1]}{lines.get(int(found[3]), 0)}"

        if files:
            binary = binary._replace(ptx=_PLACE.sub(place, binary.ptx))
        own = tuple(self.kernel.get(line, 0) for line in range(max(self.kernel, default=0) + 1))
        return with_lines(binary, own) if self.kernel else binary


class KeptCode:
    """The code that is kept of one kernel.

    Its files have been verified, and are read on first use.
    """

    def __init__(self, folder: CodeFolder) -> None:
        self._folder = folder
        #: For each file, the key under which it was kept, and where its lines have moved since.
        self._origins: dict[str, tuple[str, Moves]] = {}
        #: The newest GPU's files come first. A file that several records name is listed only once.
        self.files: dict[str, Kept] = {}
        #: Whether a record left some of the code out, as it was past the size limit.
        self.too_large = False
        #: Each file that is missing or damaged, with the record that names it.
        self.damaged: dict[Path, Path] = {}
        self._binaries: list[Binary] | None = None

    def __repr__(self) -> str:
        files = [(kept, self._origins[kept.digest][1]) for kept in self.files.values()]
        return f"KeptCode({files}, {self.too_large}, {bool(self.damaged)})"

    def add(self, kept: Kept, record: Path, key: str, moved: Moves) -> None:
        """Add code that the record at this path names."""
        if not kept.digest:
            self.too_large = True
        elif not self._folder.holds(kept, key):
            self.damaged.setdefault(self._folder.path(kept), record)
        elif kept.ran or kept.digest not in self.files:
            self.files[kept.digest], self._origins[kept.digest] = kept, (key, moved)

    def covers(self, targets: Collection[str]) -> bool:
        """Whether all the code is there, and some of it is for each of these targets."""
        kept = {kept.target for kept in self.files.values()}
        return not self.too_large and not self.damaged and kept >= set(targets)

    def supersedes(self, target: str) -> bool:
        """Whether the code for this target has all the SASS that compiling it here could show."""
        if all(kept.target != target for kept in self.files.values()):
            return False
        ran = any(kept.ran for kept in self.files.values())
        return ran or any(binary.sass for binary in self.binaries())

    def omits(self, name: str) -> bool:
        """Whether the code of an entry function of this name was left out."""
        omitted = (e for b in self.binaries() for e in b.entries if e.symbol in b.omitted)
        return any(answers_to(entry.name, name) for entry in omitted)

    def load(self, kept: Kept) -> Binary | None:
        return self._load(kept) if kept.digest in self.files else None

    def _load(self, kept: Kept) -> Binary:
        key, moved = self._origins[kept.digest]
        return moved.applied(self._folder.load(kept, key))

    def binaries(self) -> list[Binary]:
        """One binary for each target and variant. Those that ran come first."""
        if self._binaries is None:
            from tiledoc.ptx.pruning import joined

            chosen: dict[tuple[str, str], Binary] = {}
            for kept in sorted(self.files.values(), key=lambda kept: not kept.ran):
                place = kept.target, kept.variant
                if place not in chosen or not (chosen[place].ran or chosen[place].sass):
                    chosen[place] = self._load(kept)
                elif chosen[place].omitted:
                    # Code from before a comment was edited names other lines in its PTX.
                    other = self._load(kept)
                    more = (
                        joined(chosen[place], other)
                        if other.origins == chosen[place].origins
                        else None
                    )
                    chosen[place] = more or chosen[place]
            self._binaries = list(chosen.values())
        return self._binaries
