import random

import pytest

from tiledoc.diagram.spec import strides
from tiledoc.diagram.spec.formula import evaluate
from tiledoc.model.diagnostics import InputError

AXES = ("row", "col")


def random_formula(chance, depth):
    """Its text, and what it means as a function of (row, col)."""
    if depth == 0:
        n = chance.randrange(9)
        return chance.choice(
            [("row", lambda r, c: r), ("col", lambda r, c: c), (n, lambda r, c: n)]
        )
    (a, f), (b, g) = (random_formula(chance, depth - 1) for _ in range(2))
    n = chance.randrange(1, 6)
    return chance.choice(
        [
            (f"({a} - {b})", lambda r, c: f(r, c) - g(r, c)),
            (f"({a} + {b} * {n})", lambda r, c: f(r, c) + g(r, c) * n),
            (f"({a} ^ {b} >> {n})", lambda r, c: f(r, c) ^ (g(r, c) >> n)),
            (f"({a} % {n} | {b} / {n})", lambda r, c: (f(r, c) % n) | (g(r, c) // n)),
            (
                f"({a} if 0 < {b} <= {n} else ~{b})",
                lambda r, c: f(r, c) if 0 < g(r, c) <= n else ~g(r, c),
            ),
            (f"max({a}, abs({b}))", lambda r, c: max(f(r, c), abs(g(r, c)))),
        ]
    )


def test_random_formulas_mean_what_they_say():
    chance = random.Random(6)
    for _ in range(150):
        text, meaning = random_formula(chance, 3)
        assert evaluate(text, AXES, (3, 4)) == [meaning(r, c) for r in range(3) for c in range(4)]


def test_a_formula_as_people_type_it():
    assert evaluate("\t2 × Row −\n COL + 0x10", AXES, (2, 2)) == [16, 15, 18, 17]
    assert evaluate("4 // col if col and not row else 9", AXES, (2, 2)) == [9, 4, 9, 9]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("print(row)", "is not allowed"),
        ("row.real", "is not allowed"),
        ("2 ** 99", "is not allowed"),
        ("'a' * 9", "is not allowed"),
        ("0.5 * row", '"0.5" is not allowed'),
        ("rwo + 1", 'unknown name "rwo"; did you mean "row"?'),
        ("row ? 1 : 0", "write a if condition else b"),
        ("(row + 1", "was never closed"),
        ("8 // (col - 1)", "a division by zero at row 0, col 1"),
        ("1 << 1000000000", "more than 64 bits"),
        ("1 << row - 1", "negative shift count at row 0, col 0"),
        ("1 << 60", "more than 48 bits"),
        ("1+" * 300 + "1", "at most 400 characters"),
    ],
)
def test_what_is_not_a_formula_is_refused(text, message):
    with pytest.raises(InputError) as error:
        strides.values(text, AXES, (2, 2))
    assert message in str(error.value)


def test_nonsense_is_always_an_input_error():
    chance = random.Random(7)
    words = [*"()(),,:@[]+-", "S[", "2", "4", "0", "row", "laneid", "_", "Sw<1,1,1> o", "é", "\0"]
    refused = 0
    for _ in range(2000):
        text = " ".join(chance.choices(words, k=chance.randrange(1, 9)))
        try:
            strides.values(text, AXES, (2, 2))
            strides.owners(text, (2, 2))
        except InputError:
            refused += 1
    assert refused > 1900


@pytest.mark.parametrize(
    "layout",
    [
        "S[(2,8,4,2):(2,4@laneid,1@laneid,1)]",
        "TileLayout(S[(2, 8, 4, 2) : (2@m, 4@laneid, 1@laneid, 1@m)])",
        "((2,8),(4,2)):((2,4@laneid),(1@laneid,1))",
        "((4,8),(2,2)):((32,1),(16,8))",
        "((_4,_8),(_2,_2)):((_32,_1),(_16,_8))",
    ],
)
def test_both_notations_give_the_accumulator_of_mma(layout):
    assert strides.owners(layout, (16, 8)) == {
        "lane": evaluate("row % 8 * 4 + col // 2", AXES, (16, 8)),
        "reg": evaluate("row // 8 * 2 + col % 2", AXES, (16, 8)),
    }


def test_threads_split_into_warps_and_lanes():
    found = strides.owners("S[(64,2):(1@tid_in_wg,1)] + 32@tid_in_wg", (64, 2))
    assert [found[name][2 * 37 + 1] for name in ("warp", "lane", "reg")] == [2, 5, 1]


def test_a_swizzled_layout_as_a_value():
    expected = evaluate("64 * row + (col ^ row % 8 * 8)", AXES, (16, 64))
    assert strides.values("Sw<3,3,3> o _0 o (_16,_64):(_64,_1)", AXES, (16, 64)) == expected


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("(8,8):(1,8)", "the layout has 64 elements, and the tile 16"),
        ("(99999999,99999999):(1,8)", "and the tile 16"),
        ("(4,4):(1,1)", "no thread holds row 0, column 2"),
        ("((2,2),4):(1,4)", "must nest alike"),
        ("(4,n):(1,4)", 'not "n"'),
        ("S[16:1@laneid] + R[2:1@warpid]", "one owner for each element"),
    ],
)
def test_layouts_that_do_not_fit(layout, message):
    with pytest.raises(InputError, match=message):
        strides.owners(layout, (4, 4))
