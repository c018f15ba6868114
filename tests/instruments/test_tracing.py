"""The parts of the tracer that need no GPU: rewriting PTX, reading the log, and the cost model."""

import random

import numpy as np
import pytest
from support import memory_forms

from tiledoc.diagram.kinds.access.picture import element, shape_of
from tiledoc.instruments.trace import log, probes, traffic
from tiledoc.instruments.trace.section import Request, Site, Traced
from tiledoc.languages.ptx.assembler import assemble
from tiledoc.model.choice import parse_block, parse_choices, resolve
from tiledoc.model.diagnostics import InputError


def traced_sites(forms, target, version="8.3"):
    """The sites of each form, once both the kernel and its rewritten copy have assembled."""
    original = assemble("forms", memory_forms.kernel_of(forms, target, version), target)
    assert original.binary, original.log
    layout = probes.plan(original.binary, ["forms"])
    copy = assemble("forms", probes.rewrite(original.binary, layout, 1 << 46, (1, 2, 3)), target)
    assert copy.binary, copy.log
    return {
        form: [probe.site for probe in layout.probes["forms"] if probe.site.lines == (line,)]
        for line, form in enumerate(forms, memory_forms.FIRST_LINE)
    }


@pytest.mark.parametrize(
    ("forms", "target"),
    [(memory_forms.TRACED, ("sm_90",)), (memory_forms.TRACED_ELSEWHERE, ("sm_100a", "8.8"))],
)
def test_a_traced_form_has_its_operation_and_its_width(forms, target):
    for form, sites in traced_sites(forms, *target).items():
        assert [site[2:4] for site in sites] == [access[:2] for access in forms[form]], form


def test_every_other_form_that_reaches_memory_is_named():
    forms = [*memory_forms.NAMED, *memory_forms.UNRELATED]
    found = traced_sites([form for form in forms if "wgmma" in form], "sm_90a")
    found |= traced_sites([form for form in forms if "wgmma" not in form], "sm_100a", "8.8")
    for form, sites in found.items():
        named = [(form.split()[0], None)] if form in memory_forms.NAMED else []
        assert [(site.mnemonic, site.operation) for site in sites] == named, form


def test_a_generic_access_is_named_if_it_reached_another_block():
    (site,) = traced_sites(["mapa.u64 any, any, 1", "ld.u32 a, [any]"], "sm_90")["ld.u32 a, [any]"]
    assert site.operation == "load"
    (site,), requests = read([[4096] * 32, [probes.ELSEWHERE, *[0] * 31]], count=70).contents()
    assert (site, requests) == (Site("ld.u32", (1,)), [])


def read(addresses, arrays=(), count=None):
    """The trace of one warp that gives these rows of addresses to one site."""
    slots = [[*row, turn + 1] for turn, row in enumerate(addresses)]
    words = np.array([[[count or len(slots), *np.ravel(slots)]]], "uint64")
    found = log.read_log(words, [Site("ld.u32", (1,), "load", 4)], arrays, 1024)
    return Traced("", "", "", "", "", [], [], *found)


def test_addresses_become_elements_of_the_smallest_array_that_holds_them():
    base = 7 << 44
    whole = log.Array("whole", base, 4, (64, 64), (256, 4))
    turned = log.Array("turned", base + 260, 4, (3, 2), (4, 256))
    lanes = [base + 8, base + 520, 0, base - 4096, probes.SHARED_BIT + 1024 + 12, *[0] * 27]
    traced = read([lanes], [whole, turned])
    in_global, in_shared = traced.contents()[1]
    names = [element(a, traced.regions) for a in in_global.addresses if a is not None]
    assert names[:2] == ["whole[0, 2]", "turned[1, 1]"]
    assert "unnamed memory" in names[2]
    assert [a % 256 for a in in_global.addresses[:2]] == [8, 520 % 256]
    assert in_shared.addresses[:5] == (None, None, None, None, 12)


def test_a_trace_that_would_be_large_is_cut_and_counts_what_it_left_out(monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 2000)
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
