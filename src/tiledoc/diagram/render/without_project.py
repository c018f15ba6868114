"""Renders or drafts a spec that belongs to no project."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc import languages
from tiledoc.diagram.figure import Diagram, Figure, read_spec
from tiledoc.diagram.kinds import NoProject
from tiledoc.diagram.kinds.dataflow.derive.draft import draft
from tiledoc.diagram.render.rendering import render
from tiledoc.diagram.spec import yaml_reader
from tiledoc.diagram.spec.models import listed
from tiledoc.model.arch import parse_targets
from tiledoc.model.diagnostics import Diagnostic, InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.source import Source, check_name
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.project.resolution import Settings, resolve


def render_alone(spec: Path, sources: Sequence[Path], arch: str | None, overrides: Path) -> Figure:
    """Draws a spec. Nothing is verified unless ``sources`` hold the kernels that it names."""
    diagram = Diagram(spec.stem, read_spec(spec))
    names = listed(yaml_reader.load(diagram.source).get("kernel") or []) if sources else []
    if len(sources) > len(names):
        raise InputError(f"--kernel is given {len(sources)} times, but the spec names {len(names)}")
    kernels = [_kernel(str(n), path, arch) for n, path in zip(names, sources, strict=False)]
    results = _compiled(kernels)
    figure = render(diagram, results, [overrides])
    return figure._replace(diagnostics=(*results.diagnostics, *figure.diagnostics))


def draft_alone(source: Path, arch: str | None, entry: str) -> tuple[str, Sequence[Diagnostic]]:
    """Write a kernel's derived diagram as a spec. That is empty if the kernel does not compile."""
    kernel = _kernel(re.sub(r"[^A-Za-z0-9_-]", "-", source.stem), source, arch)
    results = _compiled([kernel])
    if binary := results.binary(kernel.name):
        return draft(kernel, binary, results, entry), results.diagnostics
    if not results.diagnostics:
        missing = languages.get(kernel.language).missing(kernel)
        raise InputError(f"{source.name} cannot be compiled on this machine; it needs {missing}")
    return "", results.diagnostics


def _compiled(kernels: Sequence[Kernel]) -> NoProject:
    with TemporaryDirectory() as scratch:
        project = resolve(Settings(Path.cwd(), Path(scratch), Path(scratch)), kernels, [])
        return NoProject(**vars(build(project, Request()).results))


def _kernel(name: str, path: Path, arch: str | None) -> Kernel:
    language = languages.for_file(path)
    if not language:
        endings = (suffix for name in languages.names() for suffix in languages.get(name).suffixes)
        raise InputError(f"--kernel takes a file that ends in {', '.join(endings)}, not {path}")
    source = Source.read(path.absolute())
    own = languages.get(language).stated_targets(source)
    targets = parse_targets(arch) if arch else own or ("sm_80",)
    folders = (path.absolute().parent, Path("kernels").absolute())
    return Kernel(check_name(name), language, source, targets, source.at(1), folders)
