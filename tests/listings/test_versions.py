"""The names and the resources of a kernel's compiled versions."""

from dataclasses import replace

import pytest

from tiledoc.listings.versions import labels, resources
from tiledoc.model.binary import Binary, Entry
from tiledoc.model.record import Kept, Launch, Record

PTX = """
.extern .shared .align 16 .b8 memory[];
.visible .entry f() { mov.u32 %r1, memory; ret; }
.visible .entry plain() { ret; }
"""


def binary(variant="", target="sm_90", ran=True, name="f", static=0):
    entry = Entry(name, name, (), 32, static)
    return Binary("k", target, b"", PTX, (entry,), "", "", variant=variant, ran=ran)


def shared(shown, ran=(), launches=()):
    code = [Kept("k", each.target, each.variant, True, "d") for each in ran]
    made = [Launch("k", "f", [1], [32], size, None, [], "", tuned) for size, tuned in launches]
    record = replace(Record.blank(), code=code, launches=made)
    return [text for text, _ in resources(shown, shown.entries[0], [record]) if "shared" in text]


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        (
            [binary("f, *bf16, N=64, stages=3"), binary("f, *bf16, N=64, stages=4")],
            ["stages=3 (ran)", "stages=4 (ran)"],
        ),
        ([binary("f, N=64"), binary("f, N=64", "sm_80", False)], ["sm_90 (ran)", "sm_80"]),
        ([binary("f, S=(8, 4)"), binary("f, S=(8, 2)")], ["S=(8, 4) (ran)", "S=(8, 2) (ran)"]),
        ([binary("f"), binary("f, N=1")], ["f, sm_90 (ran)", "N=1 (ran)"]),
    ],
)
def test_menu_names_only_what_differs(versions, expected):
    assert labels(versions) == expected


def test_dynamic_shared_memory_is_what_the_launches_used():
    one, both = binary(), binary(static=128)
    assert shared(one, [one], [(204800, {})]) == ["204,800 B dynamic shared memory"]
    assert shared(both, [both], [(1024, {}), (2048, {})]) == [
        "128 B static shared memory",
        "1,024 to 2,048 B dynamic shared memory",
    ]


def test_code_that_did_not_run_gets_no_size():
    other = binary(target="sm_80", ran=False)
    assert shared(other, [binary()], [(1024, {})]) == ["dynamic shared memory set at launch"]
    assert shared(binary(name="plain")) == ["no shared memory"]


def test_specialisation_gets_its_own_size_only_where_that_is_known():
    ran = [binary("f, stages=3"), binary("f, stages=4")]
    tuned = [(300, {"stages": "3", "ctas": "1"}), (400, {"stages": "4", "ctas": "1"})]
    assert [shared(each, ran, tuned)[0][:6] for each in ran] == ["300 B ", "400 B "]
    assert shared(ran[0], ran, [(300, {}), (400, {})]) == [
        "300 to 400 B dynamic shared memory among its versions"
    ]
