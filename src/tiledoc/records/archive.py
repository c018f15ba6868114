"""Reads and writes the zip archives that take jobs to a GPU machine, and bring records back."""

from __future__ import annotations

import io
import pickle
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from tiledoc import __version__
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.packages import PACKAGE
from tiledoc.model.record import Record
from tiledoc.records.format import decode, decode_binary, encode, encode_binary
from tiledoc.support.cache import code_digest
from tiledoc.support.files import write_atomically

MAX_RESULTS_BYTES = 1 << 30
_JOBS, _RESULTS = "jobs", "results"
_MEMBER = re.compile(r"(?P<stem>records/(?P<run>[a-z0-9_-]+)/(sm_\d+|cpu))(?P<binary>/\d+)?\.json")
_TARGET = re.compile(r"sm_\d{2,3}[af]?")
_REMEDY = 'repeat "tiledoc run"'


def write_jobs(path: Path, jobs: Iterable[Job]) -> None:
    _write(path, _JOBS, {f"jobs/{job.run.name}/{job.gpu}": pickle.dumps(job) for job in jobs})


def read_jobs(path: Path) -> list[Job]:
    """Read the jobs of an archive, by name.

    Loading a job can run code, just as executing it will.
    """
    version, members = _read(path, _JOBS)
    if version != _version():
        raise InputError(
            f"{path} was packed by tiledoc {version}, but this is {_version()}; "
            "install the same tiledoc on both machines, and pack it again"
        )
    try:
        return [pickle.loads(members[name]) for name in sorted(members)]
    except Exception as error:  # Loading can raise anything.
        raise InputError(f"{path} is damaged ({error}); pack it again") from None


def _version() -> str:
    """Name this very tiledoc. Another commit of the same version may lay out a job differently."""
    return f"{__version__}+{code_digest(PACKAGE / 'model')[:8]}"


def write_results(path: Path, results: Iterable[tuple[str, Record]]) -> None:
    members = {}
    for run, record in results:
        stem = f"records/{run}/{record.device.arch}"
        members[f"{stem}.json"] = encode(record)
        for number, binary in enumerate(record.binaries):
            members[f"{stem}/{number:06}.json"] = encode_binary(binary)
    _write(path, _RESULTS, members)


def read_results(path: Path) -> list[tuple[str, Record]]:
    """Read each run's name and record, with its binaries.

    If any member is bad, the whole archive is refused.
    """
    records: dict[str, tuple[str, Record]] = {}
    # A record sorts before its binaries, because "." sorts before "/".
    for name, data in sorted(_read(path, _RESULTS)[1].items()):
        match = _MEMBER.fullmatch(name)
        if not match or (match["binary"] and match["stem"] not in records):
            raise InputError(f"{path} holds {name!r}, which is not a record under records/")
        try:
            if match["binary"]:
                _add_binary(records[match["stem"]][1], data, name)
            else:
                record = decode(data, Path(name), remedy=_REMEDY)
                records[match["stem"]] = match["run"], replace(record, code=[])
        except InputError as error:
            raise InputError(f"in {path}, {error}") from None
    return list(records.values())


def _add_binary(record: Record, data: bytes, name: str) -> None:
    """Add a binary to its record. Its kernel and target will be part of a path, so check them."""
    try:
        binary = decode_binary(data)
        if binary.kernel not in record.inputs.kernels or not _TARGET.fullmatch(binary.target):
            raise ValueError("it is not for a kernel of its run")
    except ValueError as error:
        raise InputError(f"the code {name} is damaged ({error}); {_REMEDY}") from None
    record.binaries.append(binary)


def _write(path: Path, kind: str, members: Mapping[str, bytes]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = f"tiledoc {kind} {_version()}".encode()
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue())


def _read(path: Path, kind: str) -> tuple[str, dict[str, bytes]]:
    """Return the version of tiledoc that wrote an archive, and the archive's files."""
    try:
        with zipfile.ZipFile(path) as archive:
            label, _, version = archive.comment.decode(errors="replace").rpartition(" ")
            if (label == f"tiledoc {_JOBS}") != (kind == _JOBS):
                maker = "pack" if kind == _JOBS else "run"
                raise InputError(f'{path} is not an archive of {kind} from "tiledoc {maker}"')
            files = [member for member in archive.infolist() if not member.is_dir()]
            if kind == _RESULTS and sum(file.file_size for file in files) > MAX_RESULTS_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_RESULTS_BYTES >> 20} MB")
            return version, {file.filename: archive.read(file) for file in files}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({error})") from None
