"""What a downloaded script imports: one example, compiled, run and checked with no site at hand."""

from __future__ import annotations

import inspect
import sys
from base64 import b64decode
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tiledoc import instruments, outputs
from tiledoc.execute.devices import NoGPUError
from tiledoc.model.diagnostics import InputError, Location
from tiledoc.model.kernel import Kernel, Library
from tiledoc.model.record import Record
from tiledoc.model.run import DEFAULT_TIMEOUT, Expectation, Run
from tiledoc.model.source import Source
from tiledoc.model.variants import Variant, parse_values
from tiledoc.project.pipeline import run_once


class Example:
    """Files and folders have the relative paths that they had in the project."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._kernels: list[Kernel] = []
        self._libraries: list[Library] = []
        self._earlier: list[Run] = []
        self._files: dict[str, bytes] = {}

    def file(self, path: str, text: str = "", *, base64: str = "") -> None:
        """Add a header, a module or data. Text starts on the line after its opening quotes."""
        self._files[path] = b64decode(base64) or text.removeprefix("\n").encode()

    def library(self, name: str, folders: Sequence[str]) -> None:
        """Say where a library's headers are on this machine, for the kernels that follow."""
        paths = (Path(folder).expanduser().absolute() for folder in folders)
        self._libraries.append(Library(name, tuple(paths)))

    def kernel(
        self,
        source: str,
        *,
        name: str,
        language: str,
        arch: Sequence[str],
        folders: Sequence[str] = (),
        options: Sequence[str] = (),
        instantiate: Sequence[str] = (),
        settings: Mapping[str, str] | None = None,
        continues: Sequence[str] = (),
    ) -> None:
        """Add a kernel.

        ``folders`` are searched for includes and imports, and it is in the first.
        """
        text, place = _from_script(source)
        kernel = Kernel(name, language, text, tuple(arch), place, tuple(map(Path, folders)))
        self._kernels.append(
            kernel._replace(
                options=tuple(options),
                instantiate=tuple(instantiate),
                settings=tuple(sorted((settings or {}).items())),
                libraries=tuple(self._libraries),
                continues=tuple(continues),
            )
        )

    def earlier_run(self, source: str, *, name: str, kernels: Sequence[str] = ()) -> None:
        """Add a run that the example continues.

        It executes first, and its results are not shown.
        """
        text, place = _from_script(source)
        self._earlier.append(Run(name, tuple(kernels), text, place))

    def run(
        self,
        source: str,
        *,
        folders: Sequence[str] = (),
        data: Sequence[str] = (),
        timeout: float = DEFAULT_TIMEOUT,
        expect: str = "",
        device: str = "gpu",
        variant: str = "",
    ) -> None:
        """Execute, print the results, and exit with status 1 if the example fails."""
        text, place = _from_script(source)
        with TemporaryDirectory() as scratch:
            root = Path(scratch)
            kernels = [_moved(kernel, root) for kernel in self._kernels]
            run = Run(
                self.name,
                tuple(kernel.name for kernel in kernels),
                text,
                place,
                folders=tuple(root / folder for folder in folders),
                timeout=timeout,
                data=tuple(data),
                expect=Expectation.parse(expect) if expect else None,
                on_cpu=device == "cpu",
                variant=Variant(self.name, parse_values(variant)) if variant else None,
            )
            run = run._replace(
                earlier=tuple(
                    r._replace(folders=run.folders, on_cpu=run.on_cpu) for r in self._earlier
                )
            )
            self._unpack(root, [*run.folders, *(f for kernel in kernels for f in kernel.folders)])
            try:
                record = run_once(run, kernels)
            except (InputError, NoGPUError) as error:
                message = str(error)
                for kernel in kernels:
                    message = message.replace(kernel.source.path, place.path)
                sys.exit(f"{self.name} was not run: {message.replace(f'{root}/', '')}")
        print(self._report(run, record))
        if record.state == "failed":
            sys.exit(1)

    def _unpack(self, root: Path, folders: list[Path]) -> None:
        for folder in (*folders, *((root / name).parent for name in self._files)):
            folder.mkdir(parents=True, exist_ok=True)
        for name, content in self._files.items():
            (root / name).write_bytes(content)

    def _report(self, run: Run, record: Record) -> str:
        lines = outputs.lines(record)
        if failure := record.failure:
            source = next((k.source for k in self._kernels if k.name == failure.kernel), run.source)
            place = source.at(failure.line) if failure.line else run.location
            lines += [f"{place}: {failure.message}", failure.picture]
        lines += instruments.sentences(record)
        state = {"expected": "failed on purpose", "unchecked": "ran"}.get(
            record.state, record.state
        )
        device = record.device.name + ("" if run.on_cpu else f" ({record.device.arch})")
        lines.append(f"{self.name} {state} on {device}")
        return "\n".join(filter(None, lines))


def _from_script(text: str) -> tuple[Source, Location]:
    """Give a call's first argument the script's own line numbers, so that errors point there."""
    call = inspect.stack(0)[2]
    return Source.clean(text, call.filename, call.lineno), Location(call.filename, call.lineno)


def _moved(kernel: Kernel, root: Path) -> Kernel:
    """Move a kernel to its own folder, so that its includes are not sought beside the script."""
    folders = tuple(root / folder for folder in kernel.folders) or (root,)
    source = kernel.source._replace(path=str(folders[0] / Path(kernel.source.path).name))
    return kernel._replace(folders=folders, source=source)
