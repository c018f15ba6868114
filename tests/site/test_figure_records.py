"""The site's own figures, held against the committed records."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml
from support.figures import draw_recorded, problems
from support.project import REPOSITORY

from tiledoc.diagram.spec.schema import json_schema

MEASURED = [
    *(f"layout_ldmatrix_{form}" for form in ("x1", "x2", "x4", "trans")),
    *("layout_stmatrix", "layout_mma_m16n8k8", "layout_mma_m16n8k16", "layout_wgmma"),
    *("banks_transpose", "banks_tma_swizzles", "timeline_buffering", "chart_vector_width"),
]
COMPUTED = ["layout_tcgen05_ld", "layout_wgmma_block"]


@pytest.fixture(scope="module")
def schema():
    return jsonschema.Draft202012Validator(json.loads(json_schema()))


@pytest.mark.parametrize("name", MEASURED + COMPUTED)
def test_each_figure_is_small_and_agrees_with_its_record(name, schema):
    figure, spec = (
        draw_recorded(name),
        (REPOSITORY / "diagrams" / f"{name}.yaml").read_text("utf-8"),
    )
    assert not figure.diagnostics
    assert figure.evidence.startswith("Computed" if name in COMPUTED else "Measured on NVIDIA H100")
    assert len(spec.splitlines()) < 25 and len(figure.html.encode()) < 100_000
    schema.validate(yaml.safe_load(spec))


@pytest.mark.parametrize(
    ("name", "old", "new", "first"),
    [
        (
            "layout_wgmma",
            "n % 8 // 2",
            "n % 4",
            "lane of D at m 0, n 1: the GPU gave 0, the formula 1",
        ),
        ("layout_mma_m16n8k16", "(16,8,128)", "(16,128,8)", "reg of A at m 0, k 8: the GPU gave 2"),
        (
            "banks_tma_swizzles",
            "swizzle: 64",
            "swizzle: 128",
            "of 64 B at row 0, col 32: the GPU gave 1024",
        ),
    ],
)
def test_a_wrong_formula_is_caught_by_the_gpu(name, old, new, first):
    (problem,) = problems(draw_recorded(name, old, new))
    assert first in problem


@pytest.mark.parametrize("name", ["banks_transpose", "banks_tma_swizzles"])
def test_computed_passes_predict_the_recorded_cycles(name):
    _, *rows = draw_recorded(name).table
    assert rows
    for _, *cases in rows:
        for case in cases:
            passes, cycles = map(float, re.findall(r"[\d.]+", case))
            assert passes <= cycles < passes + 0.5


def test_editing_a_probe_withdraws_its_measurement(project):
    for folder in (
        "kernels/probes",
        "records/probe-ldmatrix",
        "records/probe-stmatrix",
        "diagrams",
    ):
        shutil.copytree(REPOSITORY / folder, project.path / folder)
    # Records of format 2 keep their compiled code in this folder.
    if (code := REPOSITORY / "records" / "_code").is_dir():
        shutil.copytree(code, project.path / "records" / "_code")
    page = "docs/guides/measured/matrix_loads"
    source = (REPOSITORY / f"{page}.rst").read_bytes()
    conf = f'root_doc = "{page}"\ntiledoc_execute = "never"\nsuppress_warnings = ["ref"]'
    project.write({f"{page}.rst": source}, conf)
    built = project.build()
    assert built.warnings == []
    assert "Measured on NVIDIA H100" in built.html("_diagrams/layout_ldmatrix_x1")

    project.edit("diagrams/layout_stmatrix.yaml", "4@laneid,4,1@laneid", "1@laneid,4,8@laneid")
    project.edit("kernels/probes/ldmatrix.cu", "lane % 16]", "15 - lane % 16]")
    for _ in range(2):
        built = project.build()
        stale, wrong = built.warnings
        assert "run probe-ldmatrix is stale" in stale
        assert "layout_stmatrix.yaml:9" in wrong and "at row 0, col 2" in wrong
        figure = built.html("_diagrams/layout_ldmatrix_x1")
        assert "H100" not in figure and "Computed from a formula, not measured" in figure
