"""Executes many small runs at once, with no Sphinx, so that a test module pays for one start."""

from tiledoc.execute import devices
from tiledoc.model.diagnostics import Location
from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.project.resolution import Settings, resolve


def kernel(name, text, arch="sm_80", language="cuda", **fields):
    source = Source.clean(text, f"/{name}")
    return Kernel(name, language, source, (arch,), Location(f"/{name}", 1), **fields)


def execute(folder, kernels, scripts, instruments=(), **common):
    """Each script's record. A script is text, or text with the other fields of its run."""
    runs = []
    for name, script in scripts.items():
        text, fields = (script, {}) if isinstance(script, str) else script
        fields = {"kernels": tuple(each.name for each in kernels), **common, **fields}
        asked = [key for key in ("profile", "trace", "trace_block") if key in fields]
        fields["asks"] = tuple((key.replace("_", "-"), fields.pop(key)) for key in asked)
        place = Location(f"/{name}", 1)
        runs.append(Run(name, source=Source.clean(text, place.path), location=place, **fields))
    project = resolve(Settings(folder, folder / "records", folder / "cache"), kernels, runs)
    request = Request(devices.available(runs)[0][:1], again=True, instruments=instruments)
    results, done, obstacle = build(project, request)
    problems = [*project.diagnostics, *results.built.diagnostics]
    assert not problems and not obstacle, (problems, obstacle)
    return {job.run.name: record for job, record in done}


def assert_passed(record):
    assert record.state == "passed", (record.failure, record.stdout)


def assert_held(record):
    """Its checks held, though it may leave out some of the kernels that a module's runs share."""
    assert record.checks and not record.failure, (record.failure, record.stdout)


def assert_failed(record, kind, *words, line=None):
    assert record.state == "failed"
    assert record.failure.kind == kind, record.failure
    assert all(word in record.failure.message for word in words), record.failure
    assert line in (None, record.failure.line), record.failure
