"""Takes compiled kernels from the cache where it can, and has the others compiled."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path

from tiledoc import languages
from tiledoc.languages.scanner import Scanner
from tiledoc.model.binary import Binary, Compiled, Problem, with_lines
from tiledoc.model.diagnostics import InputError
from tiledoc.model.kernel import Kernel
from tiledoc.model.packages import versions
from tiledoc.model.source import digest
from tiledoc.model.translation_unit import Unit
from tiledoc.support.cache import Cache, code_digest

#: The folders of tiledoc that cannot change a compiler's answer, as they are in higher layers.
_UNRELATED = ("commands", "diagram", "downloads", "examples", "headers", "listings", "sphinx")


def _cache_in(folder: Path) -> Cache:
    return Cache(folder / "compiled", _UNRELATED)


class Compiler:
    def __init__(
        self,
        cache: Path,
        scanner: Scanner | None = None,
        progress: Callable[[str], object] = lambda message: None,
    ) -> None:
        self.cache, self.progress = _cache_in(cache), progress
        self.scanner = scanner or Scanner(Path.cwd())
        self._toolchains: dict[tuple[str, ...], str | None] = {}

    def supports(self, kernel: Kernel) -> bool:
        # Without the blocks that it continues, a kernel would only give misleading errors.
        whole = kernel.earlier or not kernel.continues
        return bool(whole) and self._toolchain(kernel) is not None

    def compile(self, requests: Sequence[tuple[Kernel, str] | Unit]) -> list[Compiled | None]:
        """Compile each kernel for its target.

        An answer is None if this machine lacks the compiler.
        """
        units = [Unit(*request) for request in requests]
        answers: dict[Unit, Compiled] = {}
        due: dict[Unit, str] = {}
        # A binary with parameter types can also answer a request that needs none, so those are
        # compiled first.
        for unit in sorted(dict.fromkeys(units), key=lambda unit: not unit.typed):
            if not self.supports(unit.kernel) or unit._replace(typed=True) in due:
                continue
            try:
                key = self.key(unit.kernel, unit.target)
            except InputError as error:
                path, line = error.location or unit.kernel.location
                answers[unit] = Compiled(None, (Problem(str(error), line, path),))
                continue
            usable = [f"{key} typed"] if unit.typed else [key, f"{key} typed"]
            if kept := next(filter(None, map(self.cache.get, usable)), None):
                answers[unit] = kept
            else:
                due[unit] = usable[0]
        if due:
            from tiledoc.compile.batch import compile_all

            work = list(due)
            for index, answer, lasting in compile_all(list(map(self._filled, work)), self.progress):
                answers[work[index]] = answer
                if lasting:
                    self.cache.put(answer, due[work[index]])
        found = (answers.get(unit) or answers.get(unit._replace(typed=True)) for unit in units)
        pairs = zip(found, units, strict=True)
        return [answer and led_back(answer, unit.kernel) for answer, unit in pairs]

    def key(self, kernel: Kernel, target: str) -> str:
        """Hash all that compiling reads, but not the kernel's position on its page."""
        parts = [self._toolchain(kernel) or "", kernel.name, kernel.digest, target]
        parts += [str(kernel.is_continued), *(block.name for block in kernel.earlier)]
        for path in self.scanner.includes(kernel).values():
            source = self.scanner.source(path)
            parts += [source.path, str(source.first_line), source.text]
        return digest(*parts)

    def _toolchain(self, kernel: Kernel) -> str | None:
        """Hash the language's tools and its code. Return None if the tools are not installed."""
        language = languages.get(kernel.language)
        tool = kernel.language, language.compiler(kernel), language.loader(kernel)
        if tool not in self._toolchains:
            self._toolchains[tool] = None
            if not language.missing(kernel):
                module = Path(inspect.getfile(type(language)))
                in_package = module.with_name("__init__.py").exists()
                own = code_digest(module.parent) if in_package else module.read_bytes().hex()
                self._toolchains[tool] = digest(own, *language.toolchain(kernel))
        return self._toolchains[tool]

    def _filled(self, unit: Unit) -> Unit:
        reached = self.scanner.includes(unit.kernel).items()
        files = tuple((name, self.scanner.source(path)) for name, path in reached)
        return unit._replace(kernel=joined(unit.kernel), root=self.scanner.root, files=files)


def joined(kernel: Kernel) -> Kernel:
    """A kernel that continues others is compiled as one text, with their code before its own."""
    if not kernel.earlier:
        return kernel
    blocks = (*kernel.earlier, kernel)
    # A block's options stay together, as some flags take the next word as their value.
    options = dict.fromkeys(block.options for block in blocks)
    return kernel._replace(
        source=kernel.source._replace(text="\n".join(block.source.text for block in blocks)),
        folders=tuple(dict.fromkeys(f for block in reversed(blocks) for f in block.folders)),
        options=tuple(word for words in options for word in words),
        instantiate=tuple(dict.fromkeys(name for block in blocks for name in block.instantiate)),
    )


def led_back(compiled: Compiled, kernel: Kernel) -> Compiled:
    """Take the result of compiling `joined`, and renumber each line within its own block."""
    if not kernel.earlier:
        return compiled
    places = [
        (block, line)
        for block in (*kernel.earlier, kernel)
        for line in range(1, len(block.source.lines) + 1)
    ]

    def located(problem: Problem) -> Problem:
        if problem.path or not problem.line:
            return problem
        block, line = places[min(problem.line, len(places)) - 1]
        if block is kernel:
            return problem._replace(line=line)
        path, line = block.source.at(line)
        return problem._replace(line=line, path=path)

    own = (0, *(line if block is kernel else 0 for block, line in places))
    binary = compiled.binary and with_lines(compiled.binary, own)
    return Compiled(binary, tuple(map(located, compiled.problems)))


def with_sass(binaries: Sequence[Binary], cache: Path | None = None) -> list[Binary]:
    """Return the binaries with their ``sass`` filled in, if nvdisasm can read their cubins."""
    tools, kept = versions("nvidia-cuda-"), cache and _cache_in(cache)
    keys = [
        digest(*tools, b.cubin.hex(), b.ptx, b.file, str(b.origins), *b.omitted) if b.cubin else ""
        for b in binaries
    ]
    found = {key: kept and kept.get("sass", key) for key in keys if key}
    pairs = list(zip(keys, binaries, strict=True))
    if due := {key: b for key, b in pairs if key and not found[key] and not b.sass}:
        from tiledoc.compile.sass_origins import machine_code

        for key, routines in zip(due, machine_code(list(due.values())), strict=True):
            found[key] = routines
            if kept:
                kept.put(routines, "sass", key)
    return [b._replace(sass=b.sass or found.get(key) or ()) for key, b in pairs]
