"""Each form of memory instruction that the tracer covers must log the addresses that it used."""

import pytest
from support import memory_forms
from support.batch import assert_passed, execute, kernel

from tiledoc.instruments.trace import TRACER
from tiledoc.instruments.trace.section import OFFSET_BITS

pytestmark = pytest.mark.gpu

#: No form reaches these bytes, so they can show that the kernel ran to its end.
LAST = "st.global.u32 [g+1472], size"
FORMS = """
    X = cp.zeros(768, "uint32")
    forms(X, grid=1, block=32)
    check(X[384:640:8], np.arange(32, dtype="uint32") % 2 * 4)
"""
#: Each block of a cluster reads its neighbour's shared memory through a generic address.
NEIGHBOURS = """.version 8.0
.target sm_90
.address_size 64
.visible .entry neighbours(.param .u64 x) .reqnctapercluster 2, 1, 1 {
.shared .u32 rank;
.reg .b32 mine, other, found; .reg .b64 own, far, y;
mov.u32 mine, %cluster_ctarank; xor.b32 other, mine, 1;
cvta.shared.u64 own, rank; mapa.u64 far, own, other;
ld.param.u64 y, [x]; mad.wide.u32 y, mine, 4, y;
st.u32 [own], mine;
barrier.cluster.arrive; barrier.cluster.wait;
ld.u32 found, [far];
st.b32 [y], found;
barrier.cluster.arrive; barrier.cluster.wait;
ret; }
"""
SWAP = 'Y = output(2, "int32")\nneighbours(Y, grid=2, block=32)\ncheck(Y, [1, 0])'


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    forms = memory_forms.kernel_of([*memory_forms.TRACED, LAST], "sm_90")
    kernels = [
        kernel("forms", forms, "sm_90", "ptx"),
        kernel("neighbours", NEIGHBOURS, "sm_90", "ptx"),
    ]
    scripts = {
        "forms": (FORMS, {"kernels": ("forms",), "trace": ()}),
        "neighbours": (SWAP, {"kernels": ("neighbours",), "trace": ()}),
    }
    return execute(tmp_path_factory.mktemp("forms"), kernels, scripts)


def only_launch(record):
    assert_passed(record)
    assert not TRACER.of(record).problem
    (launch,) = TRACER.of(record).launches
    return launch


@pytest.mark.parametrize(
    ("line", "form"), list(enumerate(memory_forms.TRACED, memory_forms.FIRST_LINE))
)
def test_each_lane_logs_its_own_address(records, line, form):
    launch = only_launch(records["forms"])
    sites, requests = launch.contents()

    def place(space, address):
        if space == "shared":
            return "tile", address
        region = launch.regions[address >> OFFSET_BITS]
        return region.name.removeprefix("bytes of "), address % (1 << OFFSET_BITS) - region.start

    found = [
        {lane: place(each.space, at) for lane, at in enumerate(each.addresses) if at is not None}
        for each in sorted(requests, key=lambda each: each.site)
        if sites[each.site].lines == (line,)
    ]
    assert found == [
        {lane: (access.array, access.offset + access.step * lane) for lane in access.lanes}
        for access in memory_forms.TRACED[form]
    ]


def test_a_generic_access_to_another_block_is_named_and_its_neighbours_are_traced(records):
    sites, requests = only_launch(records["neighbours"]).contents()
    assert [(site.mnemonic, site.operation) for site in sites] == [
        ("st.u32", "store"),
        ("ld.u32", None),
        ("st.b32", "store"),
    ]
    assert [(each.site, each.space) for each in requests] == [(0, "shared"), (2, "global")]
