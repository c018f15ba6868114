"""The check of arrows, measured on the site's own specs and kernels."""

import pytest
import yaml
from support.dataflow import draw, problems
from support.project import REPOSITORY

from tiledoc.diagram.figure import read_spec
from tiledoc.diagram.kinds.dataflow.arrows import arrows_of
from tiledoc.diagram.kinds.dataflow.derive.draft import draft
from tiledoc.diagram.kinds.dataflow.graph import Graph
from tiledoc.diagram.kinds.dataflow.spec import Dataflow
from tiledoc.diagram.spec import yaml_reader
from tiledoc.project.pipeline import build
from tiledoc.project.planning import Request
from tiledoc.sphinx.build.reader import read_project

pytestmark = pytest.mark.corpus


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    project = read_project(REPOSITORY / "docs", REPOSITORY, tmp_path_factory.mktemp("read"), {})
    return build(project, Request()).results


def actions(rows):
    for row in rows if isinstance(rows, list) else [rows]:
        if row.keys() & {"step", "barrier", "fence"}:
            yield row
        for key in ("setup", "flow", "parallel", "release"):
            yield from actions(row.get(key, []))


def mutants(source):
    """Replace each source, target and guard in turn with each other operand of the spec."""
    graph = Graph(Dataflow.model_validate(yaml_reader.load(source)))
    arrows = arrows_of(graph)
    for arrow in (arrow for arrow in arrows if arrow.name not in arrow.work.makes):
        own = [a.name for a in arrows if (a.work, a.key) == (arrow.work, arrow.key)]
        for name in {value.operand.name for value in graph.values} - {*own}:
            spec = yaml.load(source.text, yaml.CBaseLoader)
            step = list(actions(spec))[arrow.work.index]
            step[arrow.key] = [name if each == arrow.name else each for each in own]
            yield yaml.dump(spec, Dumper=yaml.CSafeDumper, sort_keys=False)


def test_nine_in_ten_mutants_are_caught(results):
    """True mutants, such as a multiply that reads its accumulator, count as missed."""
    caught = []
    for path in sorted(REPOSITORY.glob("diagrams/*.yaml")):
        source = read_spec(path)
        if "flow" in yaml_reader.load(source):
            figure = draw(source.text, results)
            assert problems(figure) == []
            if any(map(results.binary, figure.kernels)):
                caught += (bool(draw(mutant, results).diagnostics) for mutant in mutants(source))
    print(f"caught {sum(caught)} of {len(caught)}")
    assert len(caught) > 800 and sum(caught) >= 0.9 * len(caught)


def test_every_kernel_has_a_draft_that_verifies(results):
    compiled = [(k, b) for n, k in results.kernels.items() if (b := results.binary(n)) and b.ptx]
    assert len(compiled) > 80
    for kernel, binary in compiled:
        assert problems(draw(draft(kernel, binary, results), results)) == [], kernel.name
