"""The attention kernel trusts its list of jobs: a wrong one skips rows or hangs a cluster."""

import runpy
from itertools import product

import pytest
from support.project import REPOSITORY

schedule = runpy.run_path(str(REPOSITORY / "kernels/attention/schedule.py"))["schedule"]


@pytest.mark.parametrize("length", [1, 127, 128, 129, 257, 1000, 1100, 4096])
def test_each_tile_of_queries_is_computed_once_from_all_of_its_keys(length):
    tiles = -(-length // 128)
    choices = product((1, 5), (False, True), (2, 6, 132), (1, 2), (False, True))
    for heads, causal, blocks, cluster, even in choices:
        table = schedule(heads, length, causal, blocks, cluster, even)
        assert table.shape[1] <= blocks and table.shape[1] % cluster == 0
        found = []
        for jobs in table.swapaxes(0, 1).tolist():
            # A block stops at the first job that has no steps.
            for head, row, steps, fetched in jobs[: [job[2] for job in jobs].index(0)]:
                assert fetched - steps in (0, 1) and fetched <= tiles
                if row < length:
                    found.append((head, row, steps))
        assert sorted(found) == [
            (head, 128 * tile, tile + 1 if causal else tiles)
            for head, tile in product(range(heads), range(tiles))
        ]
        # The blocks of a cluster must fetch the same tiles of the same head.
        shared = table[:, :, [0, 3]]
        assert (shared[:, ::cluster] == shared[:, cluster - 1 :: cluster]).all()


@pytest.mark.parametrize(("heads", "length"), [(64, 4096), (16, 16384)])
def test_causal_work_is_shared_evenly(heads, length):
    work = schedule(heads, length, True, 132)[:, :, 3].sum(axis=0)
    assert work.max() < 1.03 * work.mean()
