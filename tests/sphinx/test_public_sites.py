"""The documentation of other projects builds to the same bytes with tiledoc as without it."""

import shutil
import subprocess
import sys

import pytest
from support.unchanged import compare

pytestmark = pytest.mark.corpus

#: Each project's source release, and what its documentation needs beyond our own environment.
PROJECTS = {
    "alabaster": ("pluggy==1.7.0", []),
    "furo": ("packaging==26.4", []),
    "pallets": (
        "click==8.5.1",
        [
            "pallets-sphinx-themes==2.5.0",
            "sphinx-notfound-page==1.1.0",
            "sphinx-tabs==3.5.0",
            "sphinxcontrib-log-cabinet==1.0.1",
        ],
    ),
}


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "-q", *arguments, "--no-deps"], check=True)


@pytest.mark.parametrize("theme", PROJECTS)
def test_a_public_site_is_unchanged(theme, tmp_path):
    release, needs = PROJECTS[theme]
    pip("download", release, "--no-binary", release.partition("==")[0], "--dest", tmp_path)
    pip("install", release, *needs, "--target", tmp_path / "packages")
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "release")
    [docs] = tmp_path.glob("release/*/docs")
    with (docs / "conf.py").open("a") as conf:
        conf.write("\nintersphinx_mapping = {}  # The build must not need the network.\n")
    builders = ["html", "latex", "text"]
    different, compared = compare(docs, tmp_path / "work", builders, [tmp_path / "packages"])
    assert different == []
    assert compared > 50
