"""Copies of the projects in examples/."""

import shutil

from support.project import REPOSITORY, Project


def example(name, folder, recorded=True):
    """Its run is also in the manual, so the site's own record is current for it."""
    shutil.copytree(REPOSITORY / "examples" / name, folder)
    if recorded:
        shutil.copytree(REPOSITORY / "records" / "reverse", folder / "records" / "reverse")
    return Project(folder)
