"""Disassembles binaries in parallel, with as few calls of nvdisasm as possible."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from tiledoc.compile import nvdisasm, sass_batch
from tiledoc.compile.nvdisasm import Row
from tiledoc.model.binary import Binary
from tiledoc.processes.supervisor import cpu_count

#: The most cubins in one call.
_BATCH = 64


def disassemble_all(binaries: Sequence[Binary]) -> list[dict[str, list[Row]]]:
    """Return each binary's functions. A binary gets none if no installed nvdisasm can read it."""
    if not binaries or not nvdisasm.find_tool():
        return [{} for _ in binaries]
    functions = list(map(sass_batch.functions_of, binaries))
    batches = [[index] for index, own in enumerate(functions) if not own]
    for target in dict.fromkeys(binary.target for binary in binaries):
        alike = [i for i, own in enumerate(functions) if own and binaries[i].target == target]
        batches += [alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH)]

    def work(batch: list[int]) -> list[dict[str, list[Row]]]:
        if functions[batch[0]]:
            found = sass_batch.disassemble(binaries[batch[0]].target, [functions[i] for i in batch])
            if all(found):
                return found
        return [nvdisasm.disassemble(binaries[index].cubin) for index in batch]

    done: dict[int, dict[str, list[Row]]] = {}
    with ThreadPoolExecutor(cpu_count()) as pool:
        for batch, found in zip(batches, pool.map(work, batches), strict=True):
            done.update(zip(batch, found, strict=True))
    return [done[index] for index in range(len(binaries))]
