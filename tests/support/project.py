"""A small Sphinx project on disk, and builds of it."""

import copy
import io
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

REPOSITORY = Path(__file__).parents[2]


@dataclass
class Built:
    out: Path
    #: One line for each warning, with paths from the project's folder.
    warnings: list[str]
    #: All that was warned, continuation lines included.
    errors: str
    log: str

    def html(self, page):
        return (self.out / f"{page}.html").read_text(encoding="utf-8")

    def states(self, page="index"):
        return re.findall(r'data-tiledoc-state="([\w-]+)"', self.html(page))

    @property
    def executed(self):
        return sorted(re.findall(r"tiledoc: \[\d+/\d+\] ([\w-]+)", self.log))


class Project:
    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, files, conf=None):
        """Text is dedented; bytes are written as they are."""
        if conf is not None or not (self.path / "conf.py").exists():
            head = 'extensions = ["tiledoc", "myst_parser"]\nexclude_patterns = ["_build"]\n'
            files = {"conf.py": head + textwrap.dedent(conf or ""), **files}
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else textwrap.dedent(content).encode()
            path.write_bytes(data)
        return self

    def edit(self, name, old, new):
        path = self.path / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    def line_of(self, name, text):
        lines = (self.path / name).read_text(encoding="utf-8").split("\n")
        return next(number for number, line in enumerate(lines, 1) if text in line)

    def build(self, builder="html", *, jobs=1, fresh=False, only=(), **settings):
        # Most GPU tests run on machines that have no Sphinx.
        from sphinx.application import Sphinx
        from sphinx.config import Config
        from sphinx.util.console import strip_escape_sequences
        from sphinx.util.docutils import docutils_namespace, patch_docutils

        out, status, warning = self.path / "_build" / builder, io.StringIO(), io.StringIO()
        with (
            patch.object(sys, "path", list(sys.path)),
            # Themes append to the default of templates_path, which every later build would inherit.
            patch.object(Config, "config_values", copy.deepcopy(Config.config_values)),
            patch_docutils(self.path),
            docutils_namespace(),
        ):
            doctrees = self.path / "_build" / "doctrees"
            app = Sphinx(
                *(self.path, self.path, out, doctrees, builder, settings, status, warning),
                freshenv=fresh,
                parallel=jobs,
            )
            app.build(filenames=[self.path / name for name in only])
        errors = strip_escape_sequences(warning.getvalue()).replace(f"{self.path}/", "")
        lines = [line for line in errors.split("\n") if re.search("WARNING|ERROR|CRITICAL", line)]
        return Built(out, lines, errors, strip_escape_sequences(status.getvalue()))
