from tvm_tirx.script import tirx as T
from tvm_tirx.tirx.layout import S, TileLayout
from warp_fragments import fragment, slices

M, N, K = T.dynamic("M"), T.dynamic("N"), T.dynamic("K")
BF16, PADDED = "bfloat16", TileLayout(S[(128, 64) : (72, 1)])
LOAD = T.ptx["ldmatrix.sync.aligned.m8n8.x4.shared.b16"]
MMA = T.ptx["mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"]


def matrices(words):  # Each ldmatrix takes 16 rows of 8 words, as four 8 x 8 matrices.
    axes = "(i down row) (across word) -> i (across down) row word"
    return words.rearrange(axes, down=2, row=8, word=4)


@T.inline
def copy_slice(tile, X, top, k0):  # What lies outside the matrix becomes zeros.
    for i in T.unroll(4):
        row: T.let = 32 * i + T.cuda.thread_idx("x") // 8
        column: T.let = T.cuda.thread_idx("x") % 8 * 8
        inside: T.let = top + row < X.ty.shape[0] and k0 + column < K
        at: T.let = X.ptr_to([T.Select(inside, top + row, 0), T.Select(inside, k0 + column, 0)])
        size: T.let = T.uint32(T.Select(inside, 16, 0))
        T.ptx["cp.async.cg.shared.global"](tile.ptr_to([row, column]), at, 16, size)


@T.function
def matmul(A: T.Tensor((M, K), BF16), B: T.Tensor((N, K), BF16), C: T.Tensor((M, N), BF16)):
    T.device_entry(launch=T.cuda.LaunchConfig(grid=((M + 127) // 128, (N + 127) // 128), block=256))
    top, left = 128 * T.cuda.block_idx("x"), 128 * T.cuda.block_idx("y")
    warp, lane = T.cuda.thread_idx("x") // 32, T.cuda.lane_id()
    a = T.alloc_shared((128, 64), BF16, layout=PADDED, align=16)
    b = T.alloc_shared((128, 64), BF16, layout=PADDED, align=16)
    ar, br, total = fragment(64, 8), fragment(32, 8), fragment(64, 32, "float32")
    mine = total.view(4, 8, 2, layout="default")  # This lane's own 64 registers.
    for j, i, e in T.grid(4, 8, 2):
        mine[j, i, e] = T.float32(0)

    for step in range((K + 63) // 64):
        copy_slice(a, A, top, 64 * step)
        copy_slice(b, B, left, 64 * step)
        T.ptx.cp.async_.commit_group()
        T.ptx.cp.async_.wait_group(0)
        T.cuda.cta_sync()  # Every thread's copies have landed.
        for at in T.unroll(4):
            a_part = a.view("uint32").view(2, 64, 4, 8).sub[warp // 4, :, at, :]
            b_part = b.view("uint32").view(4, 32, 4, 8).sub[warp % 4, :, at, :]
            T.cuda.tile.apply(LOAD, matrices(ar), matrices(a_part), scope="warp")
            T.cuda.tile.apply(LOAD, matrices(br), matrices(b_part), scope="warp")
            d = slices(total, 16)
            T.cuda.tile.apply(MMA, d, slices(ar, 16), slices(br, 8), d, scope="warp")
        T.cuda.cta_sync()  # Every warp has read the slice, so the next one may replace it.

    for j, i, e in T.grid(4, 8, 2):
        row = top + warp // 4 * 64 + 8 * i + lane // 4
        column = left + warp % 4 * 32 + 8 * j + lane % 4 * 2 + e
        if row < M and column < N:
            C[row, column] = T.bfloat16(mine[j, i, e])
