"""Renders a spec that belongs to no project."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc.diagram import document
from tiledoc.diagram.figure import Diagram, Figure, read_spec
from tiledoc.diagram.kinds import NoProject
from tiledoc.diagram.render import render
from tiledoc.diagram.spec import listed
from tiledoc.model.arch import parse_targets
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel, Language, ptx_targets
from tiledoc.model.source import Source, check_name
from tiledoc.project.pipeline import Pipeline, Settings

_ENDINGS: dict[str, Language] = {".cu": "cuda", ".cuh": "cuda", ".ptx": "ptx", ".py": "tirx"}


def render_alone(spec: Path, sources: Sequence[Path], arch: str | None, overrides: Path) -> Figure:
    """``sources`` hold the kernels that the spec names. Without them, nothing is verified."""
    diagram = Diagram(spec.stem, read_spec(spec))
    names = listed(document.load(diagram.source).get("kernel") or []) if sources else []
    if len(sources) > len(names):
        raise InputError(f"--kernel is given {len(sources)} times, but the spec names {len(names)}")
    kernels = [_kernel(str(n), path, arch) for n, path in zip(names, sources, strict=False)]
    with TemporaryDirectory() as scratch:
        pipeline = Pipeline(Settings(Path.cwd(), Path(scratch), Path(scratch)), kernels, [])
        pipeline.compile()
        results = NoProject(**vars(pipeline.results))
        figure = render(diagram, results, [overrides])
    return figure._replace(diagnostics=(*results.diagnostics, *figure.diagnostics))


def _kernel(name: str, path: Path, arch: str | None) -> Kernel:
    language = _ENDINGS.get(path.suffix.lower())
    if not language:
        raise InputError(f"--kernel takes a file that ends in {', '.join(_ENDINGS)}, not {path}")
    source = Source.read(path.absolute())
    own = ptx_targets(source) if language == "ptx" else ()
    targets = parse_targets(arch) if arch else own or ("sm_80",)
    folders = (path.absolute().parent, Path("kernels").absolute())
    return Kernel(check_name(name), language, source, targets, source.at(1), folders)
