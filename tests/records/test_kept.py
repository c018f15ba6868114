"""Records keep the code that ran."""

import gzip
import json
import re
import shutil
import zipfile

import pytest
from support.kept import noting, recorded_project
from support.pages import kernel, page, run
from support.project import Project

from tiledoc import cli
from tiledoc.compile import nvdisasm
from tiledoc.ptx import pruning
from tiledoc.records import code as kept_code

NO_GPU = {"tiledoc_execute": "never"}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return recorded_project(tmp_path_factory.mktemp("kept") / "first")


@pytest.fixture
def clone(original, tmp_path):
    """A fresh clone in another folder."""
    ignored = shutil.ignore_patterns("_build")
    return Project(shutil.copytree(original.path, tmp_path / "clone", ignore=ignored))


@pytest.fixture
def tiledoc(clone, host, monkeypatch, capsys):
    monkeypatch.chdir(clone.path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(clone.path / "_build"))
    return lambda line: (cli.main(line.split()), "".join(capsys.readouterr()))


def stored(project):
    folder = project.path / "records"
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*.*")}


def code_files(project):
    return sorted(project.path.glob("records/_code/*"))


def listing(built, name):
    return (built.out / f"_listings/index/{name}.js").read_text()


def choices(built):
    return re.findall(r"<option>(.*)</option>", built.html("index"))


def test_a_fresh_clone_compiles_nothing_and_shows_what_ran(clone, original):
    built = clone.build(**NO_GPU)
    assert built.warnings == [] and not re.search("tiledoc: (compiling|assembling)", built.log)
    assert choices(built) == ["sm_90 (ran)", "sm_80"]
    assert "The code that ran, compiled for sm_90 by NVRTC" in built.html("index")
    assert "Compiled for sm_80 by NVRTC" in built.html("index")
    assert "sqrt.rz" in listing(built, "scale.ptx") and "rcp.rz" in listing(built, "scale.1.ptx")
    assert "MUFU.RSQ" in listing(built, "scale.sass")
    assert stored(clone) == stored(original)


def test_with_no_compiler_the_site_is_the_same(clone, original, remove_compilers):
    remove_compilers()
    built, there = clone.build(**NO_GPU), original.path / "_build/html"
    assert built.warnings == []
    for name in ("index.html", "_listings/index/scale.sass.js", "_listings/index/scale.1.ptx.js"):
        assert (built.out / name).read_bytes() == (there / name).read_bytes()
    assert "Used in" in built.html("index") and "each form with nvJitLink" in built.html("index")


def test_code_is_stored_once_and_holds_no_path(original):
    assert [path.name[:11] for path in code_files(original)] == ["scale-sm_80", "scale-sm_90"]
    folder = str(original.path)
    for path in code_files(original):
        text = gzip.decompress(path.read_bytes()).decode()
        assert "/tmp" not in text and ", ".join(map(str, folder.encode())) not in text


def test_always_compiles_and_changes_no_page(clone, original):
    built = clone.build(tiledoc_compile="always", **NO_GPU)
    assert "compiling 1 kernel" in built.log and "assembling 1 " in built.log
    assert built.html("index") == (original.path / "_build/html/index.html").read_text("utf-8")


def test_display_options_keep_the_record_and_an_edit_is_compiled(clone):
    clone.edit("index.rst", ":show: ptx sass", ":show: sass\n   :linenos:")
    built = clone.build(**NO_GPU)
    assert built.warnings == [] and "tiledoc: compiling" not in built.log
    clone.edit("kernels/factor.cuh", "return x;", "return y;")
    built = clone.build(**NO_GPU)
    assert 'identifier "y" is undefined' in built.errors
    assert "data-listing" not in built.html("index")


@pytest.mark.parametrize("damage", ["missing", "swapped"])
def test_damaged_code_gives_one_warning_and_is_compiled(clone, damage):
    other, ran = code_files(clone)
    if damage == "missing":
        shutil.rmtree(ran.parent)
    else:
        ran.write_bytes(other.read_bytes())
    built = clone.build(**NO_GPU)
    [warning] = built.warnings
    assert warning.startswith("records/first/sm_90.json:1") and "missing or damaged" in warning
    assert built.states() == ["passed", "passed"] and "compiling 1 kernel" in built.log
    assert "The code that ran" not in built.html("index")
    assert "rcp.rz" in listing(built, "scale.ptx")


def test_executing_again_elsewhere_mends_the_code_and_changes_no_byte(tiledoc, clone, original):
    clone.edit("index.rst", "Page\n====\n", "Page\n====\n\nThe kernel has moved down.\n")
    code_files(clone)[1].write_bytes(b"")
    assert tiledoc("check")[0] == 0
    assert stored(clone) == stored(original)


def test_pack_run_merge_and_prune_carry_the_code(tiledoc, clone, original, monkeypatch):
    for name in ("_code", "first", "second"):
        shutil.rmtree(clone.path / "records" / name)
    assert tiledoc("pack --gpu sm_90")[0] == 0
    with monkeypatch.context() as patch:
        patch.setattr(nvdisasm, "find_tool", str)  # This GPU machine has no nvdisasm.
        assert tiledoc("run jobs.zip")[0] == 0

    with zipfile.ZipFile("results.zip") as good, zipfile.ZipFile("bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b'"target":"', b'"target":"../'))
    status, said = tiledoc("merge . bad.zip")
    assert status == 1 and "is damaged" in said and not code_files(clone)

    assert tiledoc("merge . results.zip")[0] == 0
    assert stored(clone) == stored(original)
    clone.write({"index.rst": page(run("second"))})
    assert (
        "removed 1 of 2 records\n" in tiledoc("prune --name first")[1]
        and len(code_files(clone)) == 2
    )
    assert "and 2 of the files of kept code" in tiledoc("prune --stale --name second")[1]
    assert list(stored(clone)) == ["instruction-targets.json"]


def test_kept_code_is_never_packed_in_place_of_a_compiler(tiledoc, remove_compilers):
    remove_compilers()
    status, said = tiledoc("pack --gpu sm_90")
    assert status == 1 and "packed 0 runs" in said and "run first is left out" in said


SEVERAL = """
__noinline__ __device__ float helper(float x) { return __fsqrt_rz(x); }
extern "C" __global__ void one(float* x) { *x = helper(*x); }
extern "C" __global__ void two(float* x) { *x = __frcp_rz(*x); }
extern "C" __global__ void idle(float* x) { *x = __sinf(*x); }
"""
HANDING_OVER = """
from tiledoc.execute.worker.state import hand_over
from tiledoc.model.binary import Binary, Entry
for size in (64, 128, 64):
    ptx = f".entry f() {{\\n  mov.b32 %r1, {size};\\n}}"
    entries = (Entry("f", "f", (), registers=size),)
    hand_over(Binary("late", "sm_90a", b"", ptx, entries, "Late 1", "", variant=f"N=<{size}>"))
"""


def test_large_code_keeps_what_was_launched_and_a_worker_can_add_its_own(
    project, host, monkeypatch
):
    monkeypatch.setattr(pruning, "WHOLE_BYTES", 0)
    text = page(
        kernel("several", SEVERAL, arch="sm_90", show="ptx"),
        *(run(entry, noting("several", entry), "several") for entry in ("one", "two")),
        kernel("late", show="ptx"),
        run("late", HANDING_OVER, "late"),
    )
    built = project.write({"index.rst": text}).build()
    ptx = listing(built, "several.ptx")
    assert built.warnings == [] and "sqrt.rz" in ptx and "rcp.rz" in ptx and "sin." not in ptx
    assert "no run launched are left out: 1 of 3" in built.html("index")
    variants = [f"N=&lt;{size}&gt;, sm_90a (ran)" for size in (64, 128)]
    assert choices(built) == [*variants, "sm_90", "sm_80"]

    # The code that an edit supersedes goes with its record.
    before = set(code_files(project))
    project.edit("index.rst", "nothing()", "still_nothing()")
    project.build()
    assert len(code_files(project)) == len(before) and set(code_files(project)) != before


def test_code_past_the_limit_is_compiled_as_before(project, host, monkeypatch, remove_compilers):
    monkeypatch.setattr(kept_code, "MAX_BYTES", 100)
    project.write({"index.rst": page(kernel("big", show="ptx"), run("big", kernels="big"))})
    built = project.build()
    assert built.warnings == [] and "kernel big has more code than the 32 MB" in built.log
    assert "Compiled for sm_80" in built.html("index") and not code_files(project)
    remove_compilers()
    assert "more code than the 32 MB" in project.build(**NO_GPU).html("index")


def test_a_new_form_is_left_out_until_an_assembler_has_seen_it(clone, monkeypatch):
    table = clone.path / "records/instruction-targets.json"
    clone.edit("index.rst", "st.global.b32 [a], v;", "st.global.cs.b32 [a], v;")
    with monkeypatch.context() as patch:
        patch.setattr("tiledoc.instructions.support.has_assembler", bool)
        assert "The table of targets is left out" in clone.build(**NO_GPU).html("index")
    assert "each form with nvJitLink" in clone.build(**NO_GPU).html("index")
    [code] = json.loads(table.read_bytes())["refusals"]
    assert "st.global.cs" in code
    table.write_text("<<<<<<< ours")
    [warning] = clone.build(**NO_GPU).warnings
    assert "instruction-targets.json cannot be read" in warning
