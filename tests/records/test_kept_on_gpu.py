import gzip

import pytest
from support.batch import assert_held, execute, kernel

from tiledoc.records.format import decode_binary

pytestmark = pytest.mark.gpu

ARCH = 'extern "C" __global__ void arch(int* x) { *x = __CUDA_ARCH__ * 1001; }'
SCRIPT = "x = output(1, 'int32')\narch(x, grid=1, block=1)\nprint(x.get()[0])\ncheck(x % 1001, [0])"


def stored(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.glob("records/*/*")}


def test_a_record_keeps_the_code_that_gave_its_answer(tmp_path):
    kernels = [kernel("arch", ARCH, "sm_75"), kernel("idle", "__global__ void idle() {}")]
    here, there = tmp_path / "here", tmp_path / "there"
    record = execute(here, kernels, {"one": SCRIPT, "two": SCRIPT})["one"]
    assert_held(record)
    [ran] = [kept for kept in record.code if kept.ran]
    assert (ran.kernel, ran.target) == ("arch", record.device.arch)
    [path] = here.glob(f"records/_code/arch-{ran.target}-*")
    binary, answer = decode_binary(gzip.decompress(path.read_bytes())), int(record.stdout)
    assert str(answer) in binary.ptx
    [store] = [line for line in binary.sass[0].instructions if line.text.startswith("STG")]
    assert store.origins == (1,) and "st.global" in binary.ptx.split("\n")[store.ptx_line - 1]

    execute(there, kernels, {"one": SCRIPT, "two": SCRIPT})
    assert stored(there) == stored(here)
