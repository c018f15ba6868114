"""A site that is written for sphinx-gallery keeps its addresses when it moves to tiledoc.

``make corpus GALLERY_SITE=path/to/docs`` tries any such site in place of the small one here. What
its ``conf.py`` imports must be installed. Its parent folder is copied, and never changed.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sphinx.util.inventory import InventoryFile
from support.project import Project

pytestmark = pytest.mark.corpus
SCRIPT = '"""\nOne\n===\n\nWords.\n"""\nprint(1)\n'
SMALL = {
    "conf.py": """
        extensions = ["sphinx_gallery.gen_gallery"]
        sphinx_gallery_conf = {"examples_dirs": "../demos", "gallery_dirs": "learn/demos"}
    """,
    "index.rst": "Site\n====\n\n.. toctree::\n\n   learn/demos/index\n",
    "../demos/README.txt": "Demos\n=====\n",
    "../demos/plot_1.2.py": SCRIPT,
    "../demos/more/GALLERY_HEADER.rst": "More\n----\n",
    "../demos/more/other.py": SCRIPT,
}
#: A site's own ``setup`` may compile or install its project, so neither build calls it.
NO_SETUP = "\nsetup = None\n"
TELL = "import json; json.dump(sphinx_gallery_conf, open('told.json', 'w'), default=str)\n"
#: What tiledoc does not make: tables of execution times, and archives of a whole gallery.
NOT_KEPT = re.compile(r"sg_execution_times|sg_api_usage|_(python|jupyter)\.zip")


def build(docs, copy, lines, *options):
    """Build a copy of a site with more lines in conf.py. Return its addresses and warnings."""
    shutil.copytree(docs.parent, copy, ignore=shutil.ignore_patterns(".git", "_build"))
    docs, out = copy / docs.name, copy / "_site"
    with (docs / "conf.py").open("a") as conf:
        conf.write(NO_SETUP + lines)
    command = [sys.executable, "-m", "sphinx", "-q", *options, docs, out]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    files = [*out.rglob("*.html"), *out.glob("_downloads/*/*")]
    labels = InventoryFile.loads((out / "objects.inv").read_bytes(), uri="").data["std:label"]
    addresses = {path.relative_to(out).as_posix() for path in files}
    addresses |= {f"{name} {each.uri}" for name, each in labels.items() if "sphx_glr" in name}
    warnings = re.findall(r"(?:WARNING|ERROR): (.{1,30})", done.stderr.replace(str(copy), ""))
    return {each for each in addresses if not NOT_KEPT.search(each)}, set(warnings)


def test_a_site_keeps_its_pages_labels_and_downloads_and_gains_no_warning(tmp_path):
    pytest.importorskip("sphinx_gallery")
    given = os.environ.get("GALLERY_SITE")
    docs = Path(given).absolute() if given else Project(tmp_path / "own/docs").write(SMALL).path
    before, warned = build(docs, tmp_path / "before", TELL, "-D", "plot_gallery=0")

    told = json.loads((tmp_path / "before" / docs.name / "told.json").read_text())
    sources, targets = (
        [told[key]] if isinstance(told[key], str) else told[key]
        for key in ("examples_dirs", "gallery_dirs")
    )
    scripts = (path for source in sources for path in (docs / source).rglob("*.py"))
    ignored = [p.name for p in scripts if re.search(told.get("ignore_pattern", "^$"), p.name)]
    lines = (
        'extensions = [*(e for e in extensions if "sphinx_gallery" not in e), "tiledoc"]\n'
        f"tiledoc_examples = {dict(zip(targets, sources, strict=True))}\n"
        f"tiledoc_example_options = {dict.fromkeys(ignored)}\n"
    )
    options = "-D", "tiledoc_execute=never", "-D", "suppress_warnings=tiledoc.missing"
    after, warnings = build(docs, tmp_path / "after", lines, *options)
    assert any("sphx_glr" in each for each in before)
    assert (before - after, warnings - warned) == (set(), set())
