"""The warp guide, with one index of its kernel made wrong."""

import shutil

import pytest
from support.project import REPOSITORY

CONF = """
extensions += ["sphinx_design"]
tiledoc_gpus = ["sm_90"]
suppress_warnings = ["download", "ref", "tiledoc.claim", "tiledoc.diagram", "tiledoc.symbol"]
"""


@pytest.fixture
def guide(project):
    text = (REPOSITORY / "docs/guides/warp_matrix.rst").read_bytes()
    for folder in ("kernels", "diagrams", "records"):
        shutil.copytree(REPOSITORY / folder, project.path / folder)
    project.write({"index.rst": text}, CONF)
    project.edit("index.rst", "int row = lane / 4, col", "int row = 7 - lane / 4, col")
    return project


def test_without_a_gpu_the_run_is_stale(guide, remove_compilers):
    remove_compilers()  # Staleness needs none.
    built = guide.build(tiledoc_execute="never")
    [warning] = built.warnings
    assert "run warp-mma is stale" in warning
    assert built.states().count("stale") == 1


@pytest.mark.gpu
def test_on_a_gpu_the_build_fails_at_the_check(guide):
    built = guide.build()
    [warning] = built.warnings
    lines = (guide.path / "index.rst").read_text(encoding="utf-8").split("\n")
    assert lines[int(warning.split(":")[1]) - 1].strip().startswith("check(")
    assert "elements differ" in warning
    assert built.states().count("failed") == 1
