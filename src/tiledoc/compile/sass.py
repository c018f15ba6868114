"""Disassembles a cubin with nvdisasm."""

from __future__ import annotations

import subprocess
import tempfile

from cuda.pathfinder import find_nvidia_binary_utility


def disassemble(cubin: bytes) -> str:
    tool = find_nvidia_binary_utility("nvdisasm")
    if not tool:
        return ""
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(cubin)
        file.flush()
        command = [
            tool,
            "--print-line-info-inline",
            "--print-line-info-ptx",
            "--print-code",
            file.name,
        ]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
