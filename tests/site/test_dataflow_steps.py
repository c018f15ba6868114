"""Every step of the site's dataflow diagrams, against a table written from their kernels."""

import pytest
from support.project import REPOSITORY

from tiledoc.diagram.figure import read_spec
from tiledoc.diagram.kinds.dataflow.graph import Graph
from tiledoc.diagram.kinds.dataflow.spec import Dataflow
from tiledoc.diagram.spec import yaml_reader

#: A step is "inputs > outputs", a barrier is "# what it guards", and "" touches no operand.
STEPS = {
    "arithmetic": ["X > x", "x > top", "x, top > x", "x > total", "x, total > Y"],
    "async_copies": ["X > tile", "", "# tile", "# tile", "tile > total", "total > Sums"],
    "attention_plain": ["q, k > scores", "scores > scores", "scores > weights", "weights, v > Out"],
    "attention_specialised": [
        "Q > q", "K > k", "V > v", "# q, k", "q, k > s", "s, o > p, o, total", "# v",
        "p, o, v > o", "o, total > O",
    ],
    "blackwell_tensor_cores": [
        "", "", "A > a", "B > b", "# a, b", "a, b > d", "# d, a, b", "d > frag", "frag > Out", "",
    ],
    "data_movement": ["X > tile", "# tile", "tile > Y"],
    "gemm_pipeline": [
        "# slice k+2, slice k", "A, B > slice k+2", "slice k > accumulators", "accumulators > C",
    ],
    "gemm_register_tiles": [
        "A > a", "B > b", "# a, b", "a > x", "b > y", "x, y > sums", "# a, b", "sums > C",
    ],
    "gemm_warpgroups": ["A > a", "B > b", "# a, b", "a, b > sums", "# a, b", "sums > C"],
    "hopper_wgmma": ["A > a", "B > b", "# a, b", "# d", "a, b > d", "# d, a, b", "d > Out"],
    "tile_patterns": ["X > r", "r > r", "r > Y"],
    "languages_matmul": ["A, B > a, b", "# a, b", "a, b > sum", "sum > C"],
    "tiled_matmul": [
        "A > a_tile", "B > b_tile", "# a_tile, b_tile", "a_tile, b_tile > sum",
        "# a_tile, b_tile", "sum > C",
    ],
    "tma": ["", "X > tile", "# tile", "tile > tile", "# tile", "tile > Y", "# tile"],
    "warp_matrix": ["A > a", "B > b", "# a, b", "a > ar", "b > br", "ar, br > dr", "dr > Out"],
}  # fmt: skip
SIGNS = {"reads": "", "writes": "> ", "guards": "# "}


def specs():
    loaded = {p.stem: yaml_reader.load(read_spec(p)) for p in REPOSITORY.glob("diagrams/*.yaml")}
    return {name: spec for name, spec in loaded.items() if "flow" in spec}


def test_the_table_covers_every_written_dataflow():
    assert specs().keys() == STEPS.keys()


@pytest.mark.parametrize("name", STEPS)
def test_each_step_names_the_right_data(name):
    spec = yaml_reader.load(read_spec(REPOSITORY / "diagrams" / f"{name}.yaml"))
    said = [
        " ".join(SIGNS[verb] + ", ".join(names) for verb, names in work.effects().items())
        for work in Graph(Dataflow.model_validate(spec)).works
    ]
    assert said == STEPS[name]
