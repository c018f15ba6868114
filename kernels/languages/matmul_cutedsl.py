import cutlass
from cutlass import BFloat16, Float32, cute
from cutlass.cute.nvgpu import cpasync, warp
from cutlass.memory import SmemAllocator


@cute.jit
def copy_slice(copier, matrix, tile, where):  # What lies outside the matrix becomes zeros.
    mine = copier.get_slice(cute.arch.thread_idx()[0])
    source = mine.partition_S(cute.local_tile(matrix, (128, 64), where))
    whole = cute.make_identity_tensor(matrix.shape)  # Each element is its own coordinate.
    at = mine.partition_S(cute.local_tile(whole, (128, 64), where))
    inside = cute.make_rmem_tensor((1, 4, 1), cutlass.Boolean)
    for i in cutlass.range_constexpr(4):
        inside[i] = cute.elem_less(at[0, i, 0], matrix.shape)
    cute.copy(copier, source, mine.partition_D(tile), pred=inside)


@cute.kernel
def matmul_kernel(a, b, c, copier: cute.TiledCopy, mma: cute.TiledMma):
    thread, (down, across, _) = cute.arch.thread_idx()[0], cute.arch.block_idx()
    shared, padded = SmemAllocator(), cute.make_layout((128, 64), stride=(72, 1))
    a_slice = shared.allocate_tensor(BFloat16, padded, 16)
    b_slice = shared.allocate_tensor(BFloat16, padded, 16)

    # The layouts say which thread holds what. Nothing below computes a lane's address.
    mine = mma.get_slice(thread)
    result = mine.partition_C(cute.local_tile(c, (128, 128), (down, across)))
    ar = mma.make_fragment_A(mine.partition_A(a_slice))
    br = mma.make_fragment_B(mine.partition_B(b_slice))
    total = mma.make_fragment_C(result.shape)
    total.fill(0.0)
    ldmatrix = cute.make_copy_atom(warp.LdMatrix8x8x16bOp(num_matrices=4), BFloat16)
    load_a = cute.make_tiled_copy_A(ldmatrix, mma).get_slice(thread)
    load_b = cute.make_tiled_copy_B(ldmatrix, mma).get_slice(thread)

    for step in range(cute.ceil_div(a.shape[1], 64)):
        copy_slice(copier, a, a_slice, (down, step))
        copy_slice(copier, b, b_slice, (across, step))
        cute.arch.cp_async_commit_group()
        cute.arch.cp_async_wait_group(0)
        cute.arch.sync_threads()  # Every thread's copies have landed.
        for k in cutlass.range_constexpr(4):
            part = None, None, k
            cute.copy(ldmatrix, load_a.partition_S(a_slice)[part], load_a.retile(ar)[part])
            cute.copy(ldmatrix, load_b.partition_S(b_slice)[part], load_b.retile(br)[part])
            cute.gemm(mma, total, ar[part], br[part], total)
        cute.arch.sync_threads()  # Every warp has read the slice, so the next may replace it.

    whole = cute.make_identity_tensor(c.shape)
    at = mine.partition_C(cute.local_tile(whole, (128, 128), (down, across)))
    for i in cutlass.range_constexpr(cute.size(total)):
        if cute.elem_less(at[i], c.shape):
            result[i] = total[i].to(BFloat16)


@cute.jit
def matmul(a: cute.Tensor, b: cute.Tensor, c: cute.Tensor):
    # 32 x 8 threads each copy 8 elements, and 2 x 4 warps multiply.
    atom = cute.make_copy_atom(cpasync.CopyG2SOp(), BFloat16, num_bits_per_copy=128)
    threads = cute.make_layout((32, 8), stride=(8, 1))
    copier = cute.make_tiled_copy_tv(atom, threads, cute.make_layout((1, 8)))
    instruction = warp.MmaF16BF16Op(BFloat16, Float32, (16, 8, 16))
    mma = cute.make_tiled_mma(instruction, (2, 4, 1), permutation_mnk=(32, 64, 16))
    grid = *cute.ceil_div(c.shape, (128, 128)), 1
    matmul_kernel(a, b, c, copier, mma).launch(grid=grid, block=(256, 1, 1))
