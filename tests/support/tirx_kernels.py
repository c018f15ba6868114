"""TIRx kernels that use each part of a launch plan."""

TMA = """
@T.function
def lower_half(X: T.Tensor((128, 32), "float32"), Y: T.Tensor((64, 32), "float32")):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=32))
    lane, cta = T.cuda.lane_id(), T.cuda.block_idx("x")
    tile = T.alloc_shared((16, 32), "float32", layout="default", align=128)
    full = T.alloc_shared((1,), "uint64", align=8)
    if lane == 0:
        T.ptx.mbarrier.init.shared.b64(full.ptr_to([0]), T.uint32(1))
        T.ptx.fence.proxy.async_.shared__cta()
    T.cuda.cta_sync()
    if lane == 0:
        T.ptx.mbarrier.arrive.expect_tx.shared.b64(full.ptr_to([0]), T.uint32(2048))
        T.cuda.tile.apply(
            T.ptx["cp.async.bulk.tensor.2d.shared::cta.global.tile.mbarrier::complete_tx::bytes"],
            tile, X[64:128, :], box=(16, 32), coords=(16 * cta, 0), mbar=full.ptr_to([0]))
    T.cuda.mbarrier_wait(full.ptr_to([0]), 0)
    for r in range(16):
        Y[16 * cta + r, lane] = tile[r, lane]
"""

CLUSTER = """
n = T.dynamic("n")

@T.function
def ranks(Y: T.Tensor((n, 128), "float32"), a: T.float32, X: T.Tensor((n, 128), "float32")):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=n, block=128, cluster=2))
    t, b = T.cuda.thread_idx("x"), T.cuda.block_idx("x")
    big = T.alloc_tensor(ty_args=[T.Tensor((128, 128), "float32", scope="shared.dyn")])
    big[127, t] = X[b, t]
    T.cuda.cta_sync()
    Y[b, t] = a * big[127, 127 - t] + T.cast(T.cuda.cluster_cta_id("x"), "float32")
"""

STAGES = """
from tvm_tirx.script import ir as I
from tvm_tirx.tirx.layout import S, TileLayout

pitch = T.dynamic("pitch")
Pitched = T.Tensor((4, 8), "float32", layout=TileLayout(S[(4, 8) : (pitch, 1)]))

@I.ir_module
class Module:
    @T.function(private=True)
    def twice(x: T.float32) -> T.float32:
        return 2 * x

    @T.function
    def stages(X: Pitched, Y: T.Tensor((4, 8), "float32")):
        with T.device_entry(launch=T.cuda.LaunchConfig(grid=4, block=8)):
            i, j = T.cuda.block_idx("x"), T.cuda.thread_idx("x")
            Y[i, j] = Module.twice(X[i, j])
        with T.device_entry(launch=T.cuda.LaunchConfig(grid=1, block=4)):
            Y[T.cuda.thread_idx("x"), 0] += 1
"""
