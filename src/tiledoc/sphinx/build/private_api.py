"""Every use of Sphinx's private names. When Sphinx changes them, this is the file to mend."""

from __future__ import annotations

from pathlib import Path

from sphinx.config import Config
from sphinx.environment import BuildEnvironment


def names_in_conf(config: Config) -> list[str]:
    """Return every name that ``conf.py`` assigns, whether or not it is a setting."""
    return list(config._raw_config)


def add_document(env: BuildEnvironment, docname: str, path: Path) -> None:
    """Make a document of a file that Sphinx did not find in the source folder."""
    env.project.docnames.add(docname)
    env.project._docname_to_path[docname] = path
