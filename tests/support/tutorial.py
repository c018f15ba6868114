"""Copies of the projects in examples/."""

import shutil

from support.project import REPOSITORY, Project


def copy_code(kernel, folder):
    """Give a project the code that our own records keep of one kernel."""
    for path in REPOSITORY.glob(f"records/_code/{kernel}-sm_*"):
        (folder / "records/_code").mkdir(exist_ok=True)
        shutil.copy(path, folder / "records/_code")


def example(name, folder, recorded=True):
    """Its run is also in the manual, so the site's own record is current for it."""
    shutil.copytree(REPOSITORY / "examples" / name, folder)
    if recorded:
        shutil.copytree(REPOSITORY / "records" / "reverse", folder / "records" / "reverse")
        copy_code("reverse", folder)
    return Project(folder)
