"""Builds a site with tiledoc and without it, each in a process of its own, and compares the two."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

#: These hold Sphinx's own state, and an e-book's files are also there unpacked.
_NOT_COMPARED = ("environment.pickle", ".epub", ".pyc")
#: The XML builder declares a namespace for every domain, whether or not a page uses it.
_DOMAINS = re.compile(rb' xmlns:(header|ptx|tiledoc)="https://www.sphinx-doc.org/"')
_SWITCH = """
import os
extensions = [*os.environ["ONE_MORE_EXTENSION"].split(), *extensions]
"""


def _files(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and not p.name.endswith(_NOT_COMPARED))
    return {str(path.relative_to(folder)): _DOMAINS.sub(b"", path.read_bytes()) for path in paths}


def _build(source, work, builders, python_path, extension):
    """Return every file that the builds leave, in the output or the source, and their warnings."""
    path = os.pathsep.join(filter(None, [*map(str, python_path), os.environ.get("PYTHONPATH")]))
    fixed = {"SOURCE_DATE_EPOCH": "1700000000", "PYTHONHASHSEED": "0", "PYTHONPATH": path}
    fixed["ONE_MORE_EXTENSION"] = extension
    command = [sys.executable, "-P", __file__, source, work, *builders]
    done = subprocess.run(command, env=os.environ | fixed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    made = _files(work / "out") | {f"source/{k}": v for k, v in _files(source).items()}
    shutil.rmtree(work)
    return made, done.stderr


def compare(source, work, builders, python_path=()):
    """Return the files that differ, and how many were compared. ``source`` must be a copy."""
    with (source / "conf.py").open("a") as conf:
        conf.write(_SWITCH)
    without, warnings = _build(source, work, builders, python_path, "")
    ours, our_warnings = _build(source, work, builders, python_path, "tiledoc")
    assert our_warnings == warnings
    names = without.keys() | ours.keys()
    return sorted(name for name in names if without.get(name) != ours.get(name)), len(names)


def main(source, work, *builders):
    from sphinx.cmd.build import build_main

    for builder in builders:
        # The gettext builder cannot share doctrees with the others.
        doctrees = Path(work, "messages" if builder == "gettext" else "doctrees")
        out = Path(work, "out", builder)
        if build_main(["-q", "-b", builder, "-d", str(doctrees), source, str(out)]):
            sys.exit(f"the {builder} build failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
