import json
import re
import zlib

import pytest
from support.project import REPOSITORY, Project

from tiledoc.instructions.support import TARGETS

ENTRIES = """
Entries
=======

Copies
------

.. instruction:: cp.async
   :summary: Copy <bytes>.

   .reg .b32 dst;  .reg .b64 src;
   cp.async.ca.shared.global [dst], [src], 4;

.. instruction:: cp.async.bulk, wgmma.fence tcgen05.ld max

   .reg .b32 tmem, r<4>;  .reg .f32 f;
   cp.async.bulk.commit_group;
   wgmma.fence.sync.aligned;  // A comment; with a semicolon.
   tcgen05.ld.sync.aligned.32x32b.x4.b32
       {r0, ..., r3}, [tmem];
   max.f32 f, f, f;
   max.f32 f, f, f, f;
"""
INDEX = """
# Guide

{ptx}`CP.ASYNC.cg.shared.global`, {ptx}`cp.async.bulk.tensor` and {ptx}`a load <tcgen05.ld>`.

```ptx
@p cp.async.wait_all;  // cp.async
ret;
```

```{toctree}
ref/entries
```
"""


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("reference"))
    project.write({"index.md": INDEX, "ref/entries.rst": ENTRIES}, conf="nitpicky = True")
    built = project.build()
    assert built.warnings == []
    return project, built


def accepted(html):
    """Each label of the tables of targets, with the targets that have a tick."""
    found = {}
    for row in re.findall(r"<tbody>.*?</tbody>", html.replace("<wbr>", ""), re.DOTALL):
        for label in re.findall(r"<span>(.*?)</span>", row):
            found[label] = tuple(re.findall(r'title="(\w+): accepted"', row))
    return found


def links(html):
    return re.findall(r'href="([^"]*#ptx-[^"]*)"', html)


def test_targets_are_the_assemblers_answers(reference):
    table = accepted(reference[1].html("ref/entries"))
    assert table["cp.async.ca.shared.global"] == TARGETS[1:]
    assert table["cp.async.bulk.commit_group"] == TARGETS[TARGETS.index("sm_90") :]
    assert table["wgmma.fence.sync.aligned"] == ("sm_90a",)
    blackwell = table["tcgen05.ld.sync.aligned.32x32b.x4.b32"]
    assert "sm_100a" in blackwell and not {"sm_90a", "sm_100", "sm_120a"} & set(blackwell)
    assert table["max.f32 f, f, f;"] == TARGETS
    assert table["max.f32 f, f, f, f;"] == TARGETS[TARGETS.index("sm_100") :]


def test_roles_and_code_blocks_link_to_the_longest_name(reference):
    short, long = "ref/entries.html#ptx-cp.async", "ref/entries.html#ptx-cp.async.bulk"
    assert links(reference[1].html("index")) == [short, long, long, short]
    entries = reference[1].html("ref/entries")
    assert 'id="ptx-cp.async"' in entries and 'id="ptx-cp.async.bulk"' in entries
    assert "Copy &lt;bytes&gt;." in entries


def test_entries_are_in_the_inventory_and_the_search_index(reference):
    out = reference[1].out
    inventory = zlib.decompress((out / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    assert "wgmma.fence ptx:instruction 0 ref/entries.html#ptx-cp.async.bulk" in inventory
    index = json.loads((out / "searchindex.js").read_text().partition("(")[2][:-1])
    assert "fence" in [item[-1] for item in index["objects"]["wgmma"]]


def test_another_site_links_through_the_inventory(reference, project):
    mapping = {"tiles": ("https://tiles.invalid/", str(reference[1].out / "objects.inv"))}
    conf = f'extensions += ["sphinx.ext.intersphinx"]\nintersphinx_mapping = {mapping}'
    built = project.write({"index.rst": ":ptx:`cp.async.cg.shared`"}, conf=conf).build()
    assert links(built.html("index")) == ["https://tiles.invalid/ref/entries.html#ptx-cp.async"]


def test_text_lists_the_targets_from_the_cache(reference):
    built = reference[0].build("text")
    assert "wgmma.fence.sync.aligned: sm_90a\n" in (built.out / "ref/entries.txt").read_text()
    assert "assembling" not in built.log


def test_without_a_compiler_a_note_stands_for_the_table(project, remove_compilers):
    remove_compilers()
    built = project.write({"index.rst": ENTRIES}).build()
    assert built.warnings == []
    assert "built without a CUDA compiler" in built.html("index")
    assert accepted(built.html("index")) == {}


def test_links_follow_an_entry_to_another_page(project):
    files = {"index.md": "{ptx}`ld`\n```ptx\nld.global.b32 r, [p];\n```\n"}
    files |= {"a.rst": ":orphan:\n\n.. instruction:: ld\n", "b.rst": ":orphan:\n"}
    assert links(project.write(files).build().html("index")) == ["a.html#ptx-ld"] * 2
    project.write({"a.rst": files["b.rst"], "b.rst": files["a.rst"]})
    assert links(project.build().html("index")) == ["b.html#ptx-ld"] * 2


def test_mistakes_are_reported_at_their_lines_on_every_build(project):
    page = """
        .. instruction:: ld

           .reg .b64 p;
           ld.global.b32 undeclared, [p];

        .. instruction:: ld.global ld

        .. instruction:: st

           membar.gl

        .. instruction:: 9lives

        See :ptx:`ld.shared` and :ptx:`ldd`.
    """
    expected = {
        "undeclared": "no target from sm_75 to sm_120a accepts ld.global.b32",
        "ld.global ld": "ld already has an entry",
        "membar": 'expected ";" at the end of "membar.gl"',
        "9lives": 'expected an opcode such as cp.async, not "9lives"',
        "See": 'no entry for "ldd"; did you mean "ld"?',
    }
    project.write({"index.rst": page})
    for _ in range(2):
        warnings = project.build().warnings
        assert len(warnings) == len(expected)
        for text, message in expected.items():
            place = f"index.rst:{project.line_of('index.rst', text)}: "
            assert any(place in line and message in line for line in warnings), (text, warnings)


def reference_pages():
    pages = sorted((REPOSITORY / "docs/reference/instructions").glob("*.rst"))
    return "\n".join(page.read_text("utf-8") for page in pages)


def test_every_entry_of_the_site_has_its_fields():
    entries = reference_pages().split(".. instruction:: ")[1:]
    assert entries
    for entry in entries:
        assert all(f"\n:{field}:" in entry for field in ("Parameters", "TIRx")), entry


def test_tirx_knows_every_spelling_of_the_site():
    ptx = pytest.importorskip("tvm_tirx.backend.cuda.ptx")
    opcodes = re.findall(r'T\.ptx\["([^"]+)"\]', reference_pages())
    assert opcodes and all(map(ptx.instruction_forms, opcodes))
