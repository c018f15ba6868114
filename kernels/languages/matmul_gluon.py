import triton
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper
from triton.experimental.gluon.language.nvidia.hopper import mbarrier, tma
from triton.experimental.gluon.nvidia.hopper import TensorDescriptor

# Shared memory is swizzled as wgmma reads it. Each of 8 warps holds 16 rows of the sum.
SWIZZLED = gl.NVMMASharedLayout(swizzle_byte_width=128, element_bitwidth=16)
SUM = gl.constexpr(gl.NVMMADistributedLayout([3, 0], [8, 1], instr_shape=[16, 128, 16]))

# Triton renamed these three after version 3.6.
barrier = getattr(gl, "barrier", None) or gl.thread_barrier
tma_load = getattr(tma, "async_load", None) or tma.async_copy_global_to_shared
tma_store = getattr(tma, "async_store", None) or tma.async_copy_shared_to_global


@gluon.jit
def matmul_kernel(a, b, c):
    top, left = 128 * gl.program_id(0), 128 * gl.program_id(1)
    a_slice = gl.allocate_shared_memory(gl.bfloat16, [128, 64], a.layout)
    b_slice = gl.allocate_shared_memory(gl.bfloat16, [128, 64], b.layout)
    landed = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(landed, count=1)
    total = gl.zeros([128, 128], gl.float32, SUM)

    for step in range(gl.cdiv(a.shape[1], 64)):
        # TMA fills what lies outside the matrix with zeros, and counts those bytes too.
        mbarrier.expect(landed, a.block_type.nbytes + b.block_type.nbytes)
        tma_load(a, [top, 64 * step], landed, a_slice)
        tma_load(b, [left, 64 * step], landed, b_slice)
        mbarrier.wait(landed, phase=step % 2)
        total = hopper.warpgroup_mma(a_slice, b_slice.permute([1, 0]), total, is_async=True)
        total = hopper.warpgroup_mma_wait(0, deps=[total])
        barrier()  # Both warpgroups have read the slice, so the next may replace it.
    mbarrier.invalidate(landed)

    result = gl.allocate_shared_memory(gl.bfloat16, [128, 128], c.layout, total.to(gl.bfloat16))
    hopper.fence_async_shared()  # TMA is about to read what threads wrote.
    tma_store(c, [top, left], result)
    tma.store_wait(0)


def matmul(a, b, c):
    boxes = (a, [128, 64]), (b, [128, 64]), (c, [128, 128])
    descriptors = [TensorDescriptor.from_tensor(x, box, SWIZZLED) for x, box in boxes]
    grid = triton.cdiv(c.shape[0], 128), triton.cdiv(c.shape[1], 128)
    matmul_kernel[grid](*descriptors, num_warps=8)
