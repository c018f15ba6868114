import triton
import triton.language as tl


@triton.autotune(
    [triton.Config({}, num_warps=w, num_stages=s) for w in (4, 8) for s in (3, 4)],
    key=["M", "N", "K"],
)
@triton.jit
def matmul_kernel(a, b, c, M, N, K, TILE: tl.constexpr, SLICE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    k = tl.arange(0, SLICE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for k0 in range(0, K, SLICE):
        across, down = k0 + k[None, :], k0 + k[:, None]
        a_slice = tl.load(a + rows * K + across, mask=(rows < M) & (across < K), other=0.0)
        b_slice = tl.load(b + columns * K + down, mask=(columns < N) & (down < K), other=0.0)
        total = tl.dot(a_slice, b_slice, total)
    tl.store(c + rows * N + columns, total.to(tl.bfloat16), mask=(rows < M) & (columns < N))


def matmul(a, b, c):
    (m, n), k = c.shape, a.shape[1]
    grid = triton.cdiv(m, 128), triton.cdiv(n, 128)
    matmul_kernel[grid](a, b, c, m, n, k, TILE=128, SLICE=64)
