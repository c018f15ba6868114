"""The PTX reader, on modules that are made at random from statements whose meaning is known."""

import random

import pytest

from tiledoc.languages.ptx.assembler import assemble
from tiledoc.ptx.reader import integer, mnemonics, read, spliced

#: What may stand between two tokens. The comments hold what would mislead a careless reader.
GAPS = (" ", " ", "\t", "\n", "\r\n", " // } ret; .entry é\n", ' /* { "\n; */ ')
INSTRUCTIONS = (
    ("ld.global.L2::128B.v2.u32", ["{ %r1 , %r2 }", "[ %rd1 + -8 ]"]),
    ("st.shared::cta.u32", ["[ tile + 4 ]", "%r1"]),
    ("setp.lt.u32", ["%p0 | %p1", "%r1", "0x10U"]),
    ("tex.1d.v4.u32.s32", ["{ %r0 , %r1 , %r2 , %r3 }", "[ %rd1 , { %r1 } ]"]),
    ("membar.gl", []),
)
#: ptxas is strict about the spacing of these first lines alone.
START = ".version 8.0\n.target sm_90, texmode_unified\n.address_size 64\n"
HEAD = """
.extern .func ( .param .b32 n ) vprintf ( .param .b64 a , .param .b64 b ) ;
.global .attribute ( .managed ) .align 8 .u32 table [ 2 ] [ 2 ] = { { 1 , 2 } , { 3 , 4 } } , one ;
.shared .v2 .f32 tile [ 0x10 ] ; .extern .shared .align 16 .b8 dynamic [ ] ;"""


class Writer:
    """Writes a module, and notes what the reader should find in it."""

    def __init__(self, seed):
        self.random, self.text, self.expected = random.Random(seed), START, []
        self.write(HEAD)
        for number in range(3):
            self.symbol, self.origins = f"f${number}", ()
            self.write(f".visible .entry {self.symbol} ( .param .u64 .ptr .global .align 16 x ,")
            self.write('.param .align 4 .b8 y [ 12 ] ) .maxntid 64 , 1 .pragma "nounroll" ; {')
            self.write(".reg .pred %p<2> ; .reg .b32 %r<4> ; .reg .b64 %rd<2> ;")
            self.body((), None)
            self.write("}")
        self.text += '.file 1 "a//b{.cu", 0, 0\n.section .debug_str { $name: .b8 102, 0 }'

    def write(self, tokens):
        self.text += "".join(token + self.random.choice(GAPS) for token in tokens.split())

    def body(self, scope, shadow):
        for _ in range(self.random.randrange(8)):
            choice, start = self.random.random(), len(self.text)
            if choice < 0.2 and len(scope) < 3:
                hides = self.random.random() < 0.5
                self.write("{ .reg .u32 %r1 ;" if hides else "{")
                self.body((*scope, start), (*scope, start) if hides else shadow)
                self.write("}")
            elif choice < 0.3:
                self.write(f"$L{start} :")
            elif choice < 0.5:
                inlined = self.origins if choice < 0.4 else ()
                self.write(f".loc 1 {start} 3")
                if inlined:
                    self.write(f", function_name $name , inlined_at 1 {inlined[0][1]} 3")
                self.origins = (("a//b{.cu", start), *inlined)
            else:
                mnemonic, operands = self.random.choice(INSTRUCTIONS)
                guard = self.random.choice(["", "%p0", "!%p1"])
                self.write(guard and f"@{guard}")
                line = self.text.count("\n") + 1
                self.write(f"{mnemonic} {' , '.join(operands)}")
                self.text += ";"
                operands = [operand.replace(" ", "") for operand in operands]
                place = line, self.symbol, self.origins, start, len(self.text), scope
                self.expected.append((mnemonic, operands, guard, *place, shadow or ()))


@pytest.mark.parametrize("seed", range(40))
def test_spacing_and_comments_never_change_what_is_read(seed):
    written = Writer(seed)
    module = read(written.text)
    found = [
        (i.mnemonic, i.operands, *i[2:], function.lookup("%r1", i).statement.scope)
        for function in module.functions.values()
        for i in function.body.instructions
    ]
    assert found == written.expected
    assert mnemonics(written.text) == {each[0] for each in written.expected}
    assert (module.target, list(module.functions)) == ("sm_90", ["f$0", "f$1", "f$2"])
    assert [each[:4] for each in module.top.declarations] == [
        ("table", "global", "u32", 16),
        ("one", "global", "u32", 4),
        ("tile", "shared", "f32", 128),
        ("dynamic", "shared", "b8", 0),
    ]
    for function in module.functions.values():
        assert [each[:4] for each in function.params] == [
            ("x", "param", "u64", 8),
            ("y", "param", "b8", 12),
        ]


@pytest.mark.parametrize("seed", range(3))
def test_those_modules_are_real_ptx_whose_bodies_can_be_replaced(seed):
    text = Writer(seed).text
    assert (compiled := assemble("made", text, "sm_90")).binary, compiled.log
    bodies = [function.inside for function in read(text).functions.values()]
    emptied = spliced(text, [(body.start, body.stop, "ret;") for body in bodies])
    assert [each.mnemonic for each in read(emptied).instructions] == ["ret"] * 3
    assert assemble("emptied", emptied, "sm_90").binary


def test_damaged_text_is_read_as_far_as_it_goes():
    chance = random.Random(0)
    for seed in range(100):
        text = Writer(seed).text
        for _ in range(4):
            cut = chance.randrange(len(text))
            text = text[:cut] + chance.choice('{}();:"[<.@') + text[cut + chance.randrange(40) :]
        module = read(text)
        for each in module.instructions:
            assert each.opcode in module.text[each.start : each.end]
        assert all(each.name in each.statement.text for each in module.declarations)


def test_a_name_means_its_nearest_declaration():
    (function,) = read(
        ".global .u32 r2, r10; .func (.reg .b32 out) f() { .reg .b64 r<3>; { nop; .reg .pred r2; }}"
    ).functions.values()
    (user,) = function.body.instructions
    found = [function.lookup(name, user) for name in ("r2", "r10", "out", "r", "r3")]
    assert [each and each.type for each in found] == ["b64", "u32", "b32", None, None]


def test_integers_are_written_as_in_c():
    assert [*map(integer, ["16", "0x10U", "020", "0b10000", "0", "n"])] == [16] * 4 + [0, 0]
