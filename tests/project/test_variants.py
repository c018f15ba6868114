"""``:vary:``, from the option to the records, the pages and the commands."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import git, pages, varied
from support.records import bench, record

from tiledoc import cli
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.run import Run
from tiledoc.model.source import Source
from tiledoc.model.variants import Variant, check_reference, in_python, parse_axes
from tiledoc.project.overview import overview
from tiledoc.project.results import Results, Status

NEVER = {"tiledoc_execute": "never", "suppress_warnings": ["tiledoc.missing"]}
PROSE = """
Plain :measured:`tile(TILE=32, PAD=0).emitted[wavefronts]`, and
:measured:`tile(pad=0 tile=32).emitted[wavefronts] / tile(TILE=16, PAD=1).emitted[wavefronts]`.
Padding :claim:`helps <max(tile(TILE=32, PAD=1).emitted[wavefronts], 1) <
tile(TILE=32, PAD=0).emitted[wavefronts]>`.

"""


@pytest.fixture
def tiledoc(project, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda line: (cli.main(line.split()), capsys.readouterr().out)


def listing(built, name):
    return next((built.out / "_listings/index").glob(f"{name}*.js")).read_text()


def test_each_combination_is_executed_recorded_and_shown(project):
    text = varied.page(PROSE, varied.FIGURE, invalid=varied.INVALID)
    built = project.write({"index.rst": text}).build()
    names = [f"tile--pad-{pad}--tile-{tile}" for pad in (0, 1) for tile in (16, 32, 64)]
    assert (built.warnings, built.executed) == ([], names)
    html = built.html("index")
    assert built.states() == ["passed"] and "tile 16, pad 0" in html and "tile 32" not in html
    assert "tile 32, pad 1" in listing(built, "tile--pad-1--tile-32.variant")
    assert "a warp has 32 lanes" in html and html.count("Fails on purpose") == 2
    assert re.findall(r"--share: ([\d.]+)", html) == ["0.25", "0.0312", "1.0", "0.0312"]
    assert re.search(r'href="#run-tile--pad-0--tile-32"[^>]*>32<', html) and ">32.0×<" in html
    assert 'id="run-tile--pad-0--tile-32"' in html and "Holds on" in html
    figures = {path.stem: path.read_text() for path in (built.out / "_diagrams").glob("*.html")}
    assert len(figures) == 7 and figures["banks"] == figures["banks--pad-0--tile-16"]
    assert "fails on purpose" in figures["banks--pad-0--tile-64"]

    script = built.out / "_downloads/tiledoc/tile--pad-1--tile-32-example.py"
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0 and "tile 32, pad 1" in done.stdout, done.stderr

    for builder, file in (("latex", "*.tex"), ("epub", "index.xhtml")):
        other = next(project.build(builder).out.glob(file)).read_text()
        assert other.count("Fails on purpose") == 2 and other.count("tile 16, pad 0") == 1
        assert "result below is that of TILE = 16, PAD = 0" in other and "<input" not in other

    # Neither the order of the values nor that of the names is part of a record.
    project.edit("index.rst", "TILE = 16, 32, 64\n      PAD = 0, 1", "PAD=2,0,1; TILE=16,32,64")
    built = project.build()
    assert built.executed == [f"tile--pad-2--tile-{tile}" for tile in (16, 32, 64)]
    assert built.warnings == [] and "tile 16, pad 2" in built.html("index")


def test_a_failure_names_its_combination(project):
    text = varied.page(vary="TILE = 32, 64; PAD = 0", invalid="TILE = 32: error")
    first, second = project.write({"index.rst": text}).build().warnings
    assert "tile--pad-0--tile-32 failed" in first and "but none occurred" in first
    assert f":{project.line_of('index.rst', 'assert TILE')}:" in second
    assert "run tile--pad-0--tile-64 failed on cpu" in second


def test_the_commands_know_variants(project, tiledoc):
    project.write({"index.rst": varied.page(vary="TILE = 32; PAD = 0, 1")})
    assert "packed 2 runs" in tiledoc("pack --name tile")[1]
    assert tiledoc("run jobs.zip -o results.zip")[0] == 0
    assert tiledoc("merge . results.zip")[0] == 0
    code, out = tiledoc("status --json --name tile(PAD=1,TILE=32)")
    (listed,) = json.loads(out)["runs"]
    assert (code, listed["state"], listed["variant"]) == (0, "passed", {"TILE": "32", "PAD": "1"})

    git.git(project.path, "init")
    git.commit(project.path)
    project.edit("index.rst", "PAD = 0, 1", "PAD = 1, 2")
    project.build()
    changed = json.loads(tiledoc("compare --base HEAD --json --name tile")[1])["runs"]
    assert [each["variant"] for each in changed] == [{"TILE": "32", "PAD": "2"}]
    assert "removed 1 of 3" in tiledoc("prune")[1]
    project.edit("index.rst", "kernel-run:: banks", "kernel-run:: absent")
    assert "removed 0 of 2" in tiledoc("prune")[1]
    assert len(list(Path("records").glob("tile--pad-[12]*/cpu.json"))) == 2


def test_names_reach_cuda_as_macros_template_arguments_and_options(project):
    body = """
    template <class T, int STEP> __global__ void add(T* y) { y[threadIdx.x] += STEP * FACTOR; }
    """
    options = {"instantiate": "add<T, STEP>", "options": "-DFACTOR=F", "show": "ptx"}
    text = pages.page(
        varied.LISTED,
        pages.run("fill", "print(N)", "fill", vary="SIZE=64,65536 N=1,2", invalid=varied.TOO_LARGE),
        pages.kernel("add", body, **options),
        pages.run("add", "print(1)", "add", vary="T = int, short; STEP = 7; F = 11"),
    )
    built = project.write({"index.rst": text}).build(**NEVER)
    assert built.warnings == [] and "tile[256]" in re.sub(
        "<.*?>", "", listing(built, "fill--size-64.")
    )
    assert "too much shared data" in listing(built, "fill--n-2--size-65536.variant")
    assert "add&lt;" not in built.html("index") and "T = int, STEP = 7" in built.html("index")
    code = re.sub("<.*?>", "", listing(built, "add--f-11--step-7--t-short.ptx"))
    assert "u16" in code and ", 77;" in code

    project.edit("index.rst", f":invalid: {varied.TOO_LARGE}", ":timeout: 9")
    (warning,) = project.build(**NEVER).warnings
    assert "with SIZE = 65536: " in warning and "too much shared data" in warning


def test_a_figure_of_a_varied_kernel_follows_its_run(project):
    run = pages.run("fill", "print(1)", "fill", vary="SIZE=64,96,65536", invalid=varied.TOO_LARGE)
    text = pages.page(varied.LISTED.replace(":show: ptx", ":show: ptx dataflow"), run)
    built = project.write({"index.rst": text}).build(**NEVER)
    assert built.warnings == [] and 'data-tiledoc-follows="fill"' in built.html("index")
    for size, other in ((64, 96), (96, 64)):
        figure = built.html(f"_diagrams/fill-dataflow--size-{size}")
        assert f"({size} float32)" in figure and f"({other} float32)" not in figure
    assert "there is no PTX" in built.html("_diagrams/fill-dataflow--size-65536")


def test_names_reach_triton_as_constants(project):
    pytest.importorskip("triton")
    body = """
    import triton
    import triton.language as tl

    @triton.jit
    def fill(y, BLOCK: tl.constexpr):
        tl.store(y + tl.arange(0, BLOCK), VALUE)
    """
    signature = "fill(y: *i32, BLOCK=BLOCK, num_warps=WARPS)"
    text = pages.page(
        pages.kernel("fill", body, "triton", signature=signature, show="ttgir"),
        pages.run(
            "fill",
            "print(1)",
            "fill",
            vary="BLOCK = 64, 100, 256; VALUE = 77; WARPS = 2",
            invalid="BLOCK = 100: compile-error: power of 2",
        ),
        ".. diagram::\n   :name: owners\n\n"
        "   {kind: layout, title: Owners, kernel: fill, tiles: {lines: tl.store}}\n",
    )
    built = project.write({"index.rst": text}).build(**NEVER)
    assert built.warnings == []
    for size in (64, 256):
        script = listing(built, f"fill--block-{size}--value-77--warps-2.ttgir")
        code = re.sub("<.*?>", "", script)
        assert f"{size}xi32" in code and "77" in code and "warpsPerCTA = [2]" in code
        assert 'data-from=\\"6\\"' in script
        figure = built.html(f"_diagrams/owners--block-{size}--value-77--warps-2")
        assert f"sizePerThread = [{size // 64}]" in figure


def test_bad_input_is_refused_at_its_line(project):
    many = " ".join(f"N{n} = 1, 2, 3" for n in range(30))
    cases = {
        "16, 32": ("print(A)", {}, "expected a name and its values"),
        "A = 1 2": ("print(A)", {}, 'separated by commas, such as 16, 0.5 or int4, not "1 2"'),
        "A = 010": ("print(A)", {}, 'not "010"'),
        "A = x, X": ("print(A)", {}, "must differ"),
        "A = 1; a = 2": ("print(A)", {}, "given twice"),
        many: ("print(A)", {}, "combinations, and the limit is 64"),
        "B = 1": ("print(B)", {"invalid": "B = 2: error"}, "B is one of 1, not 2"),
        "C = 1": ("print(C)", {"invalid": "C = 1"}, "values and how they fail"),
        "D = 1": ("print(1)", {}, "neither the run nor its kernels use"),
        "E = 1": ("E = 2", {}, "gives E its value"),
        "F = 1": ("print(F)", {"kernels": "python"}, "this kernel may not define it"),
        "G = 1": ("print(G)", {"kernels": "cuda"}, "within #ifndef G"),
    }
    blocks = [pages.kernel("python", "F = 2", "python"), pages.kernel("cuda", "#define G 2")]
    for number, (vary, (code, options, _)) in enumerate(cases.items()):
        blocks.append(pages.run(f"r{number}", code, vary=vary, **options))
    blocks += [pages.run("ok", "print(A)", vary="A = 1"), pages.run("next", continues="ok")]
    blocks += [pages.run("ok", "print(2)"), ":measured:`ok.time` :measured:`ok(A=2).time`"]
    built = project.write({"index.rst": pages.page(*blocks)}).build(**NEVER)
    expected = [words for _, _, words in cases.values()]
    expected += ["cannot be continued", "is taken", "run ok is varied", "has no variant ok(a=2)"]
    assert [words for words in expected if words not in built.errors] == []
    assert len(built.warnings) == len(expected)
    line = project.line_of("index.rst", "A = 010")
    assert any(each.startswith(f"index.rst:{line}:") for each in built.warnings)


def test_a_script_that_has_a_varied_runs_name_is_only_warned_of(project):
    files = {
        "index.rst": pages.page(pages.run("later-a", "print(A)", vary="A = 1, 2")),
        "../scripts/a.py": '"""\nA\n=\n"""\nprint(1)\n',
    }
    built = project.write(files, 'tiledoc_examples = {"later": "../scripts"}').build(**NEVER)
    assert 'the run name "later-a" is taken' in built.errors
    assert "Another run is already named" in built.html("later/a")


def test_values_and_their_spellings():
    (axis,) = parse_axes("X =\t16, -1, 0x10, 0.5, 1e3,\r\n True, int4,")
    assert list(map(in_python, axis.values)) == [16, -1, 16, 0.5, 1000.0, True, "int4"]
    assert check_reference("Copy (T = Int4, a=0.5)") == "copy--a-0_5--t-int4"
    with pytest.raises(InputError, match="expected one value"):
        check_reference("copy(A=1, 2)")


def test_the_chart_compares_only_timings_that_were_made_alike():
    def chart(*records):
        variants = [Variant("r", (("N", str(n)),)) for n in range(len(records))]
        runs = [Run(v.name, (), Source("", ""), Location("", 1), variant=v) for v in variants]
        statuses = {
            v.name: Status("passed", current=[r]) for v, r in zip(variants, records, strict=True)
        }
        return overview(runs, Results(statuses=statuses))

    slow = record(bench("theirs", 9), bench("ours", 2e-3, bytes=1e9, baseline="theirs"))
    heading, note, rows = chart(slow, record(bench("ours", 1e-3, bytes=1e9)))
    assert (heading, note) == ("Speed (ours)", "H100, warm L2")
    assert [row[2:] for row in rows] == [("500 GB/s", 0.5), ("1000 GB/s", 1)]
    for other in (record(bench("ours", 1e-3), gpu="A100"), record(bench("ours", 1, cache="cold"))):
        heading, note, rows = chart(slow, other)
        assert heading == "Time (ours)" and "cannot be compared" in note
        assert rows[0][2:] == ("2.00 ms (H100, warm L2)", None)
