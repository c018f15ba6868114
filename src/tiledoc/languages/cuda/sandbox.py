"""Lays out the files that a compiler may see, and names them as its messages will."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc.languages.cuda.includes import include_options, includes_in, libraries_reached
from tiledoc.model.translation_unit import Unit
from tiledoc.support.cache import library_digest

#: What the compiler calls the text of ``:prelude:``.
PRELUDE = "tiledoc_prelude.h"


def file_name(unit: Unit) -> str:
    """Return what the compiler calls the kernel's text."""
    return f"{unit.kernel.name}.cu"


@contextmanager
def options_for(unit: Unit) -> Iterator[list[str]]:
    """Return the kernel's options, with include folders that hold the texts that were hashed."""
    kernel = unit.kernel
    folders, forced, rest = include_options(kernel, unit.root)
    with TemporaryDirectory(dir=".") as scratch:
        root = Path(scratch).absolute()
        if prelude := kernel.setting("prelude"):
            (root / PRELUDE).write_text(f'#line 1 "{PRELUDE}"\n{prelude}\n', "utf-8")
            forced.append(str(root / PRELUDE))
        searched = _mirror(unit, folders, root) if unit.files else []
        searched += [folder for library in kernel.libraries for folder in library.folders]
        standard = [] if any(o.startswith(("-std", "--std")) for o in rest) else ["-std=c++20"]
        yield [
            *(f"-I{folder}" for folder in searched),
            *(f"--pre-include={name}" for name in forced),
            *standard,
            *rest,
        ]


def _mirror(unit: Unit, folders: list[Path], root: Path) -> list[Path]:
    def copy_of(path: Path | str) -> Path:
        return Path(f"{root}{os.path.normpath(path)}")

    texts = [(folders[0], unit.kernel.source.text), (folders[0], unit.kernel.setting("prelude"))]
    for folder in folders:
        copy_of(folder).mkdir(parents=True, exist_ok=True)
    for _, (text, path, line, _) in unit.files:
        copy_of(path).parent.mkdir(parents=True, exist_ok=True)
        marker = f"#line {line} {json.dumps(path, ensure_ascii=False)}"
        copy_of(path).write_text(f"{marker}\n{text}\n", "utf-8")
        texts.append((Path(path).parent, text))
    # In "a/../b.h", the folder a must exist although nothing in it is read.
    for beside, text in texts:
        for name in (each.name for each in includes_in(text) if "/../" in each.name):
            detours = (base / step for base in (beside, *folders) for step in Path(name).parents)
            for detour in detours:
                copy_of(detour).mkdir(parents=True, exist_ok=True)
    return [copy_of(folder) for folder in folders]


def libraries_used(unit: Unit) -> list[str]:
    """List each library that the kernel includes from, with a digest, for the toolchain."""
    forced = include_options(unit.kernel, unit.root)[1]
    reached = libraries_reached(unit.kernel, forced, (source for _, source in unit.files))
    digests = ((name, library_digest(folders)) for name, folders in reached)
    return [f"{name} headers {found}" for name, found in digests if found]
