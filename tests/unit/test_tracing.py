"""The parts of the tracer that need no GPU: rewriting PTX, reading the log, and the cost model."""

import random

import numpy as np
import pytest

from tiledoc.diagram.kinds.access.picture import element, shape_of
from tiledoc.execute.instruments import rewriting, trace_log
from tiledoc.languages.ptx.assembler import assemble
from tiledoc.model import traffic
from tiledoc.model.choice import parse_block, parse_choices, resolve
from tiledoc.model.diagnostics import InputError
from tiledoc.model.trace import Request, Site, Traced

#: Each form, with the operation and the width of its sites.
FORMS = {
    "ld.global.nc.L2::128B.v4.f32 {a, b, c, d}, [g+-16]": [("load", 16)],
    "@!p st.shared::cta.u8 [ s + 2*4 ], a": [("store", 1)],
    "ld.shared.v2.b32 {a, b}, [g]": [("load", 8)],
    "ld.volatile.shared.u32 a, [tile+4]": [("load", 4)],
    "ld.u32 a, [tile]": [("load", 4)],
    "ld.u64 g, [table+8]": [("load", 8)],
    "atom.global.add.noftz.f16x2 a, [g], b": [("atomic", 4)],
    "red.relaxed.gpu.add.u64 [g], g": [("atomic", 8)],
    "ldmatrix.sync.aligned.m8n8.x2.trans.b16 {a, b}, [g]": [("matrix load", 16)],
    "stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], {a}": [("matrix store", 16)],
    "cp.async.ca.shared.global [s], [g], 8, p": [("copy out", 8), ("copy in", 8)],
    "cp.async.cg.shared.global.L2::cache_hint [s], [g], 0x10, a, g": [
        ("copy out", 16),
        ("copy in", 16),
    ],
    "cp.async.bulk.global.shared::cta.bulk_group [g], [s], 16": [(None, 0)],
    "ld.shared::cluster.u32 a, [s]": [(None, 0)],
    "cp.async.bulk.commit_group": [],
    "cp.async.wait_all": [],
    "ld.const.u32 a, [fixed]": [],
}
HEAD = """.version 8.0
.target sm_90
.address_size 64
.global .align 8 .u64 table[4], other[2];
.const .u32 fixed;
.visible .entry forms(.param .u64 x) { // ld.global.u32 a, [g];
.shared .align 16 .b8 tile[2048];
.reg .b32 a, b, c, d, s; .reg .b64 g; .reg .pred p;
ld.param.u64 g, [x]; mov.u32 s, tile; mov.u32 a, %tid.x; setp.eq.u32 p, a, 0;
"""


def test_every_form_is_found_on_its_line_and_its_copy_assembles():
    body = "".join(f"at{number}: {form};\n" for number, form in enumerate(FORMS))
    binary = assemble("forms", f"{HEAD}{body}ret; }}", "sm_90").binary
    layout = rewriting.plan(binary, ["forms"])
    sites = [probe.site for probe in layout.probes["forms"]]
    for line, (form, expected) in enumerate(FORMS.items(), HEAD.count("\n") + 1):
        assert [(s.operation, s.width) for s in sites if s.lines == (line,)] == expected, form
    copy = assemble("forms", rewriting.rewrite(binary, layout, 1 << 46, (1, 2, 3)), "sm_90")
    assert copy.binary, copy.log


def read(addresses, arrays=(), count=None):
    """The trace of one warp that gives these rows of addresses to one site."""
    slots = [[*row, turn + 1] for turn, row in enumerate(addresses)]
    log = np.array([[[count or len(slots), *np.ravel(slots)]]], "uint64")
    found = trace_log.read_log(log, [Site("ld.u32", (1,), "load", 4)], arrays, 1024)
    return Traced("", "", "", "", "", [], [], *found)


def test_addresses_become_elements_of_the_smallest_array_that_holds_them():
    base = 7 << 44
    whole = trace_log.Array("whole", base, 4, (64, 64), (256, 4))
    turned = trace_log.Array("turned", base + 260, 4, (3, 2), (4, 256))
    lanes = [base + 8, base + 520, 0, base - 4096, rewriting.SHARED_BIT + 1024 + 12, *[0] * 27]
    traced = read([lanes], [whole, turned])
    in_global, in_shared = traced.contents()[1]
    names = [element(a, traced.regions) for a in in_global.addresses if a is not None]
    assert names[:2] == ["whole[0, 2]", "turned[1, 1]"]
    assert "unnamed memory" in names[2]
    assert [a % 256 for a in in_global.addresses[:2]] == [8, 520 % 256]
    assert in_shared.addresses[:5] == (None, None, None, None, 12)


def test_a_trace_that_would_be_large_is_cut_and_counts_what_it_left_out(monkeypatch):
    monkeypatch.setattr(trace_log, "MAX_BYTES", 2000)
    rows = 4 * np.random.default_rng(0).integers(1, 1 << 16, (64, 32))
    traced = read(rows, count=100)
    (site,), requests = traced.contents()
    assert len(traced.data) <= 2000
    assert 1 <= len(requests) == traced.repeats == 100 - site.dropped
    assert [list(request.addresses) for request in requests] == rows[: traced.repeats].tolist()


def test_a_drawn_wavefront_never_asks_one_bank_for_two_words():
    chance = random.Random(0)
    for _ in range(300):
        width, step = chance.choice([1, 4, 8, 16]), chance.choice([0, 1, 2])
        site = Site("", (1,), chance.choice(["load", "store"]), width)
        slots = [chance.randrange(chance.choice([4, 999])) for _ in range(32)]
        lanes = [width * slots[lane & ~step] if lane % 7 else None for lane in range(32)]
        request = Request(0, 0, "shared", tuple(lanes))
        shape, _ = shape_of(site, request)
        served = {(row, a // 4) for row, a in zip(shape.rows, lanes, strict=True) if a is not None}
        assert len({(row, word % 32) for row, word in served}) == len(served)
        assert {row for row, _ in served} == set(range(traffic.cost(site, request).actual))


def test_choices_are_read_as_people_write_them():
    written = 'f<float, 4>#2,\n ours   4096, "default, beside n<2"'
    assert parse_choices(written) == ("f<float, 4>#2", "ours 4096", "default, beside n<2")
    assert parse_choices("") == parse_choices("True") == ()
    assert parse_block("(3, 1)") == (3, 1, 0)
    choices = resolve(["F<float,4> #2", "Ours 4096"], ["ours 4096"], {"f<float, 4>": "_Z1f"}, {})
    assert choices[:2] == (("ours 4096",), {("_Z1f", 2): "f<float, 4>#2"})
    with pytest.raises(InputError, match='did you mean "ours 4096"'):
        resolve(["our 4096"], ["ours 4096"], {}, {})
    for parse, bad in ((parse_choices, '"open'), (parse_block, "-1"), (parse_block, "1 2 3 4")):
        with pytest.raises(InputError):
            parse(bad)
