"""Other libraries' arrays on the host. Those on a GPU are tested in ``test_pytorch.py``."""

import gc

import numpy as np
import pytest

from tiledoc.execute.worker.interop.dtypes import to_host


class Foreign:
    """An array that offers DLPack and nothing else."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "float16", "complex64"])
@pytest.mark.parametrize("index", [(), (1, 2, ...), np.s_[1:, ::2], np.s_[:0], np.s_[::-1, ::-2]])
def test_any_view_keeps_its_values_after_its_owner_is_gone(dtype, index):
    expected = np.arange(24).reshape(4, 6).astype(dtype)
    seen = to_host(Foreign(expected.copy()[index]))
    gc.collect(0)
    np.testing.assert_array_equal(seen, expected[index], strict=True)
