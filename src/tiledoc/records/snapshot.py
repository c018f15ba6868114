"""The files of a folder of records, as they are now or as a Git commit has them."""

from __future__ import annotations

import io
import os
import subprocess
import zlib
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tiledoc.model.binary import Binary
from tiledoc.model.diagnostics import InputError
from tiledoc.model.record import Kept, Record
from tiledoc.records import code
from tiledoc.records.folder import FILE_NAME
from tiledoc.records.format import decode, decode_binary


class Snapshot(NamedTuple):
    folder: Path
    #: Each file's contents, by its folder's name and its own.
    files: Mapping[tuple[str, str], bytes]
    #: The commit's hash. This is empty for the working tree.
    commit: str = ""

    def places(self) -> set[tuple[str, str]]:
        """List the run and the architecture of each record."""
        records = (place for place in self.files if FILE_NAME.fullmatch(place[1]))
        return {(run, name.removesuffix(".json")) for run, name in records}

    def record(self, run: str, arch: str) -> Record | None:
        """Raise `InputError` if the record is there, and cannot be read."""
        data = self.files.get((run, name := f"{arch}.json"))
        return None if data is None else decode(data, self.folder / run / name)

    def binary(self, kept: Kept) -> Binary | None:
        """Return None if the file is missing or damaged."""
        data = self.files.get((code.NAME, code.CodeFolder(self.folder).path(kept).name), b"")
        try:
            # wbits=31 reads gzip.
            return decode_binary(zlib.decompressobj(wbits=31).decompress(data, code.MAX_BYTES))
        except (ValueError, zlib.error):
            return None


def _is_ours(folder: str, name: str) -> bool:
    return folder == code.NAME or bool(FILE_NAME.fullmatch(name))


def read(folder: Path, ref: str | None = None) -> Snapshot:
    """Read the folder as this commit has it, or else as it is now."""
    if ref is not None:
        return _of_commit(folder, ref)
    paths = {(path.parent.name, path.name): path for path in folder.glob("*/*") if path.is_file()}
    return Snapshot(folder, {at: path.read_bytes() for at, path in paths.items() if _is_ours(*at)})


def _of_commit(folder: Path, ref: str) -> Snapshot:
    # The folder need not exist any more.
    folder = folder.resolve()
    start = next(path for path in (folder, *folder.parents) if path.is_dir())

    def git(*args: str, given: bytes = b"", advice: str = "") -> bytes:
        try:
            done = subprocess.run(["git", *args], cwd=start, input=given, capture_output=True)
        except FileNotFoundError:
            raise InputError("--base needs Git, which is not on PATH") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
            raise InputError(f'cannot read the records of "{ref}": {said or advice}')
        return done.stdout

    unknown = "Git knows no such commit; in a shallow clone, fetch it first"
    verify = "rev-parse", "--verify", "--quiet", "--end-of-options"
    commit = git(*verify, f"{ref}^{{commit}}", advice=unknown).decode().strip()
    inside, blobs = folder.relative_to(start).parts, {}
    for entry in git("ls-tree", "-rz", commit).split(b"\0")[:-1]:
        about, _, name = entry.partition(b"\t")
        (_, kind, blob), parts = about.split(), PurePosixPath(os.fsdecode(name)).parts
        if kind == b"blob" and len(parts) >= 2 and parts[:-2] == inside and _is_ours(*parts[-2:]):
            blobs[parts[-2], parts[-1]] = blob
    stream = io.BytesIO(git("cat-file", "--batch", given=b"\n".join([*blobs.values(), b""])))
    files = {}
    for place in blobs:
        if not (size := stream.readline().split()[-1]).isdigit():
            raise InputError(f'this clone lacks {"/".join(place)} of "{ref}"; fetch that commit')
        files[place] = stream.read(int(size) + 1)[:-1]
    return Snapshot(folder, files, commit)
