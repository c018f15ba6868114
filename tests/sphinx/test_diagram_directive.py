"""The diagram directive and command, in real builds."""

import json
import re
import subprocess
import sys

import pytest
from support.dataflow import KERNEL, SPEC, changed, kernel_page, line_of
from support.project import Project

from tiledoc.cli import main

INDEX = kernel_page() + (
    ".. diagram:: warp.yaml\n   :caption: Two *tiles*.\n\n"
    ".. toctree::\n   :numbered:\n\n   guide/more\n"
)
MORE = """\
# More

See {numref}`diagram-warp`, {numref}`diagram-inline` and {ref}`diagram-inline`.

```{diagram} warp.yaml
:no-index:
```

````{note}
```{tiledoc:diagram}
:name: Inline

kind: dataflow
title: Wait for `all`
kernel: warp
flow:
  - {barrier: Wait, ptx: bar.sync}
```
````
"""
FILES = {"index.rst": INDEX, "guide/more.md": MORE, "diagrams/warp.yaml": SPEC}


@pytest.fixture(scope="module", autouse=True)
def _one_compile_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILEDOC_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    conf = 'numfig = True\nproject = copyright = version = "1"'
    return Project(tmp_path_factory.mktemp("shared")).write(FILES, conf)


def test_a_title_is_shown_once(project):
    spec = "kind: banks\ntitle: Lanes\nshape: [32, 32]\nelement_bytes: 4\naccesses: [row]\n"
    page = ".. diagram:: a.yaml\n\n.. diagram:: b.yaml\n   :caption: Banks\n"
    project.write({"index.rst": page, "a.yaml": spec, "b.yaml": spec})
    assert project.build().html("index").count("tiledoc-titled") == 1
    assert (project.build("text").out / "index.txt").read_text("utf-8").count("Lanes") == 2


def test_figures_are_captioned_numbered_and_published(shared):
    built = shared.build(jobs=2)
    assert built.warnings == []
    published = sorted(path.name for path in (built.out / "_diagrams").iterdir())
    assert published == ["embed.js", "inline.html", "warp.html"]
    assert "Verified: 7 instructions" in built.html("_diagrams/warp")
    assert "Two <em>tiles</em>." in built.html("index")
    more = built.html("guide/more")
    assert re.search(r'href="../index.html#diagram-warp"><span[^>]*>Fig. 1<', more)
    assert re.search(r'href="#diagram-inline"><span[^>]*>Fig. 1.2<', more)
    assert '<span class="std std-ref">Wait for all</span>' in more
    assert '<a href="../_diagrams/warp.html"' in more
    assert "embed.js" not in built.html("genindex")


@pytest.mark.parametrize(
    ("builder", "file"), [("text", "index.txt"), ("latex", "1.tex"), ("epub", "index.xhtml")]
)
def test_other_builders_carry_a_readable_form(shared, builder, file):
    built = shared.build(builder)
    assert built.warnings == []
    text = " ".join((built.out / file).read_text("utf-8").split())
    for part in ("Step 6: Multiply", "16 × 16 float16", "Verified: 7 instructions", "syncthreads"):
        assert part in text
    assert "iframe" not in text
    assert not (built.out / "_diagrams").exists()
    if builder == "latex":
        assert text.index("Step 6: Multiply") < text.index(r"\begin{figure}[H]")


def test_a_build_that_changes_nothing_renders_nothing(shared):
    shared.build()
    script = (
        "import sys; from sphinx.cmd.build import main\n"
        "status = main(['-qW', '-d', '_build/doctrees', '.', '_build/html'])\n"
        "print(status, {'pydantic', 'tiledoc.diagram.render.rendering'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=shared.path, capture_output=True)
    assert done.stdout.decode().strip() == "0 set()"


def test_edits_reach_the_diagram_and_warnings_stand(project):
    project.write(FILES, "numfig = True")
    assert project.build().warnings == []

    project.edit("index.rst", "  __syncthreads();", "  __syncthreads_count(1);")
    for _ in range(2):
        built = project.build()
        places = [warning.partition(": WARNING")[0] for warning in built.warnings]
        assert places == [
            f"diagrams/warp.yaml:{line_of(SPEC, '__syncthreads')}",
            f"diagrams/warp.yaml:{line_of(SPEC, 'bar.sync')}",
            f"guide/more.md:{line_of(MORE, 'bar.sync')}",
        ]
        assert all(warning.endswith("[tiledoc.diagram]") for warning in built.warnings)
        assert "Verified" not in built.html("_diagrams/warp")

    project.edit("diagrams/warp.yaml", "scope:", "scoop:")
    built = project.build()
    assert "could not be drawn" in built.html("index")
    assert not (built.out / "_diagrams/warp.html").exists()

    project.write(
        {
            **FILES,
            "_templates/tiledoc/site.css": ":root { --a: rebeccapurple; }",
            "_templates/tiledoc/dataflow.html": '{% extends "!dataflow.html" %}'
            "{% block footer %}{{ super() }}<p>Ours</p>{% endblock %}",
        }
    )
    built = project.build()
    assert built.warnings == []
    assert "<iframe" in built.html("index")
    assert all(p in built.html("_diagrams/warp") for p in ("rebeccapurple", "Ours", "Verified"))

    project.write({"_templates/tiledoc/dataflow.html": "\n{{ nothing }}"})
    assert project.build().warnings[0].startswith("_templates/tiledoc/dataflow.html:2: WARNING")


def test_misuse_is_reported_on_every_build(project):
    page = kernel_page() + (
        ".. diagram:: wrap.yaml\n\n.. diagram::\n\n   kind: dataflow\n\n"
        ".. diagram:: warp.yaml\n\n.. diagram:: warp.yaml\n\n.. diagram:: other/Warp.yaml\n"
    )
    project.write({"index.rst": page, "warp.yaml": SPEC, "other/Warp.yaml": SPEC})
    for _ in range(2):
        built = project.build()
        missing, unnamed, taken = built.warnings
        assert f"index.rst:{line_of(page, 'wrap.yaml')}: " in missing
        assert 'did you mean "warp.yaml"' in missing
        assert "needs :name:" in unnamed
        assert f"index.rst:{line_of(page, 'other/')}: " in taken
        assert built.html("index").count('id="diagram-warp"') == 1
        assert built.html("index").count("<iframe") == 2


def test_the_command_renders_with_no_project(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    spec, out = tmp_path / "my spec.yaml", tmp_path / "new/out.html"
    spec.write_text(SPEC)
    (tmp_path / "warp.cu").write_text(KERNEL)
    assert main(["diagram", spec.name, "-o", str(out)]) == 0
    assert "not verified" in out.read_text("utf-8")
    assert main(["diagram", spec.name, "-o", spec.name]) == 2

    spec.write_text(changed(SPEC, ("m16n8k16", "m16n8k8")))
    assert main(["diagram", spec.name, "--kernel", "warp.cu", "-o", str(out)]) == 1
    assert f"my spec.yaml:{line_of(SPEC, 'm16n8k16')}: " in capsys.readouterr().err

    before = out.read_bytes()
    spec.write_text("kind: dataflow")
    assert main(["diagram", spec.name, "-o", str(out)]) == 2
    assert main(["diagram", "absent.yaml", "-o", str(out)]) == 2
    assert out.read_bytes() == before

    assert main(["diagram", "--schema"]) == 0
    assert "Dataflow" in json.loads(capsys.readouterr().out)["$defs"]
