"""The two zip archives that travel: jobs to a GPU machine, and records back."""

from __future__ import annotations

import io
import pickle
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from tiledoc import __version__
from tiledoc.model.diagnostics import InputError
from tiledoc.model.job import Job
from tiledoc.model.record import Record
from tiledoc.project.files import write_atomically
from tiledoc.project.record_folder import FILE_NAME, decode, encode

MAX_RESULTS_BYTES = 1 << 30
_JOBS, _RESULTS = "jobs", "results"
_RECORD = re.compile(rf"records/([a-z0-9_-]+)/{FILE_NAME.pattern}")


def write_jobs(path: Path, jobs: Iterable[Job]) -> None:
    _write(path, _JOBS, {f"jobs/{job.run.name}/{job.gpu}": pickle.dumps(job) for job in jobs})


def read_jobs(path: Path) -> list[Job]:
    """By name. Loading a job can run code, as executing it will."""
    version, members = _read(path, _JOBS)
    if version != __version__:
        raise InputError(f"{path} was packed by tiledoc {version}, but this is {__version__}")
    return [pickle.loads(members[name]) for name in sorted(members)]


def write_results(path: Path, results: Iterable[tuple[str, Record]]) -> None:
    members = {f"records/{run}/{rec.device.arch}.json": encode(rec) for run, rec in results}
    _write(path, _RESULTS, members)


def read_results(path: Path) -> list[tuple[str, Record]]:
    """Each run's name and record. One bad member refuses the whole archive."""
    results = []
    for name, data in _read(path, _RESULTS)[1].items():
        if not (match := _RECORD.fullmatch(name)):
            raise InputError(f"{path} holds {name!r}, which is not a record under records/")
        try:
            results.append((match[1], decode(data, Path(name), remedy='repeat "tiledoc run"')))
        except InputError as error:
            raise InputError(f"in {path}, {error}") from None
    return results


def _write(path: Path, kind: str, members: Mapping[str, bytes]) -> None:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = f"tiledoc {kind} {__version__}".encode()
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name], zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue())


def _read(path: Path, kind: str) -> tuple[str, dict[str, bytes]]:
    """The version of tiledoc that wrote it, and its files."""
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
