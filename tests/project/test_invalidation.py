"""Only what changed is redone, and all of it. These need no GPU."""

import codecs
import json
import shutil

import pytest
from support import host_worker, pages
from support.project import Project

pytestmark = pytest.mark.usefixtures("host")

INCLUDING = '#include "outer.cuh"\nextern "C" __global__ void put(int* y) { *y = kValue; }'
FILES = {
    "index.rst": pages.page(
        "Some prose.\n\n",
        pages.kernel("including", INCLUDING, caption="A caption"),
        pages.kernel("plain"),
        pages.run("plain", "check([7], [7])", "plain"),
    ),
    "other.rst": pages.page(
        pages.run("including", kernels="including"),
        pages.run("importing", "import first\ncheck(first.VALUE, first.VALUE)"),
        pages.run("reading", "check(np.loadtxt('data.txt').size, 2)", data="data.txt"),
    ),
    "kernels/outer.cuh": '#include "deep/inner.cuh"\n',
    "kernels/deep/inner.cuh": "constexpr int kValue = 1;\n",
    "kernels/first.py": "from second import VALUE\n",
    "kernels/second.py": "VALUE = 1\n",
    "kernels/data.txt": "1\n2\n",
}
EDITS = {
    "prose": ("index.rst", "Some prose.", "Longer\nprose, which moves all below it.", []),
    "caption": ("index.rst", "A caption", "Another", []),
    "run": ("index.rst", "[7], [7]", "[8], [8]", ["plain"]),
    "kernel": ("index.rst", "= kValue", "= -kValue", ["including"]),
    "flags": ("index.rst", ":caption: A caption", ":options: -DX=1", ["including"]),
    "header": ("kernels/deep/inner.cuh", "1", "2", ["including"]),
    "module": ("kernels/second.py", "1", "2", ["importing"]),
    "data": ("kernels/data.txt", "1", "3", ["reading"]),
}


@pytest.fixture
def recorded(project):
    built = project.write(FILES).build()
    assert built.executed == ["importing", "including", "plain", "reading"]
    assert not built.warnings
    return project


def records_of(project):
    return {path.parent.name: path.read_bytes() for path in project.path.glob("records/*/*.json")}


def states(built):
    return built.states("index") + built.states("other")


@pytest.mark.parametrize("edit", EDITS)
def test_edit_reaches_just_its_dependants(recorded, edit):
    *change, dependants = EDITS[edit]
    before = records_of(recorded)
    recorded.edit(*change)

    built = recorded.build(tiledoc_execute="never")
    names = ["plain", "including", "importing", "reading"]
    assert states(built) == ["stale" if name in dependants else "passed" for name in names]
    assert [line.split()[3] for line in built.warnings] == dependants
    assert records_of(recorded) == before

    built = recorded.build()
    assert (built.executed, built.warnings, states(built)) == (dependants, [], ["passed"] * 4)
    assert [
        name for name, data in records_of(recorded).items() if data != before[name]
    ] == dependants


def test_new_header_that_shadows_another_is_noticed(recorded):
    recorded.write({"outer.cuh": "constexpr int kValue = 5;\n"})
    assert recorded.build().executed == ["including"]


@pytest.mark.parametrize("call", ["importlib.import_module", "import_module", "__import__"])
def test_a_module_that_is_imported_by_its_name_is_an_input(project, call):
    code = "import importlib\nfrom importlib import import_module\n"
    code += f'check([{call}("03-copy").VALUE], [1])'
    project.write({"index.rst": pages.page(pages.run("named", code)), "03-copy.py": "VALUE = 1"})
    assert project.build().states() == ["passed"]
    project.edit("03-copy.py", "1", "2")
    assert project.build(tiledoc_execute="never").states() == ["stale"]


def test_no_change_compiles_and_rewrites_nothing(recorded):
    before = records_of(recorded)
    built = recorded.build()
    assert "tiledoc:" not in built.log
    assert len(recorded.build(tiledoc_execute="always").executed) == 4
    assert records_of(recorded) == before


def test_windows_checkout_elsewhere_is_current(recorded, tmp_path):
    moved = Project(tmp_path / "autre dossier é")
    shutil.copytree(recorded.path / "records", moved.path / "records")
    moved.write(FILES)
    # Git leaves a compressed file as it is, and one that .gitattributes marks -text.
    files = [path for path in moved.path.rglob("*") if path.is_file()]
    for path in (path for path in files if path.suffix not in (".gz", ".txt")):
        mark = b"" if path.name == "conf.py" else codecs.BOM_UTF8
        path.write_bytes(mark + path.read_bytes().replace(b"\n", b"\r\n"))
    built = moved.build()
    assert (built.executed, built.warnings, states(built)) == ([], [], ["passed"] * 4)


def test_parallel_build_gives_the_same_site(recorded):
    recorded.write({f"p{n}.rst": pages.page(pages.run(f"r{n}")) for n in range(6)})

    def site(jobs):
        out = recorded.build(jobs=jobs, fresh=True).out
        return {path.name: path.read_bytes() for path in out.glob("*.html")}

    assert site(2) == site(1)


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:200], ("truncated", "restore it")),
        (lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n", ("merge conflict",)),
        (lambda text: text.replace('"format": 3', '"format": 4'), ("format 4", "upgrade")),
        (lambda text: text.replace('"passed": true', '"passed": false'), ("do not bear out",)),
        (lambda text: "[]", ("damaged",)),
    ],
    ids=["truncated", "conflict", "newer", "contradictory", "other-json"],
)
def test_unreadable_record_is_named(recorded, damage, words):
    path = recorded.path / "records/plain/sm_90.json"
    path.write_text(damage(path.read_text()))
    built = recorded.build(tiledoc_execute="never")
    [warning] = built.warnings
    assert warning.startswith("records/plain/sm_90.json:")
    assert all(word in warning for word in words)
    assert built.states() == ["missing"]
    recorded.build()
    assert json.loads(path.read_bytes())["format"] == (4 if "format 4" in words else 3)


def test_architectures_stand_side_by_side(recorded, monkeypatch):
    both = {"tiledoc_gpus": ["sm_80", "sm_90"]}
    assert recorded.build(**both).states() == ["missing"]
    host_worker.install(monkeypatch.setattr, "sm_80")
    built = recorded.build(**both)
    assert (built.states(), built.warnings) == (["passed"], [])
    assert all(
        f'data-tiledoc-arch="{arch}"' in built.html("index") for arch in both["tiledoc_gpus"]
    )

    recorded.edit(*EDITS["run"][:3])
    assert recorded.build(**both).states() == ["stale"]
    # Where the project does not ask for it, the old sm_90 record is no fault.
    built = recorded.build()
    assert (built.states(), built.warnings) == (["passed"], [])
