import cuda.tile as ct
import torch


@ct.kernel
def matmul_kernel(a, b, c, TILE: ct.Constant[int], SLICE: ct.Constant[int]):
    down, across = ct.bid(0), ct.bid(1)
    total = ct.zeros((TILE, TILE), ct.float32)
    for step in range(ct.cdiv(a.shape[1], SLICE)):
        a_slice = ct.load(a, (down, step), (TILE, SLICE), padding_mode=ct.PaddingMode.ZERO)
        b_slice = ct.load(b, (across, step), (TILE, SLICE), padding_mode=ct.PaddingMode.ZERO)
        total = ct.mma(a_slice, ct.transpose(b_slice), total)
    ct.store(c, (down, across), total.astype(ct.bfloat16))  # It drops what lies outside c.


def matmul(a, b, c):
    grid = ct.cdiv(c.shape[0], 128), ct.cdiv(c.shape[1], 128)
    ct.launch(torch.cuda.current_stream(), grid, matmul_kernel, (a, b, c, 128, 64))
