"""TIRx layouts and copies for one warp's matrix instructions."""

from tvm_tirx.backend.cuda.axis import laneid
from tvm_tirx.script import tirx as T
from tvm_tirx.tirx.layout import S, TileLayout


def fragment(rows, columns, dtype="uint32"):
    """Registers for a tile of 8 x 8 matrices. Four neighbouring lanes share each matrix row.

    ``columns`` counts elements of ``dtype``: a uint32 packs a lane's two 16-bit elements.
    """
    own = 1 if dtype == "uint32" else 2
    down, across = rows // 8, columns // (4 * own)
    strides = (own, 4 @ laneid, own * down, 1 @ laneid, 1)
    layout = TileLayout(S[(down, 8, across, 4, own) : strides])
    return T.alloc_local((rows, columns), dtype, layout=layout)


def matrices(words, across):
    """A tile of 32-bit words as ldmatrix takes it: (repeat, matrix, row, word).

    One instruction covers all the tile's rows, and ``across`` matrices along them.
    """
    axes = "(down row) (repeat across word) -> repeat (across down) row word"
    return words.rearrange(axes, row=8, across=across, word=4)


def slices(tile, rows):
    """A fragment as mma.sync.m16n8k16 takes it: two repeat axes, then ``rows`` x 8 registers."""
    return tile.rearrange("(i row) (j column) -> i j row column", row=rows, column=8)


@T.inline
def stage(tile, matrix):
    """Copy a matrix to shared memory, one element a lane at a time. A barrier must follow."""
    for i in range(matrix.ty.shape[0] * matrix.ty.shape[1] // 32):
        at: T.let = 32 * i + T.cuda.lane_id()
        row: T.let = at // matrix.ty.shape[1]
        tile[row, at % matrix.ty.shape[1]] = matrix[row, at % matrix.ty.shape[1]]


@T.inline
def store_accumulator(matrix, accumulator):
    """Write a 16 x 8 float32 fragment to global memory, 8 bytes at a time."""
    T.cuda.tile.apply(
        T.ptx["st.global.v2.f32"],
        matrix.view(2, 32, 2).permute(1, 0, 2),
        accumulator.view(2, 32, 2).permute(1, 0, 2),
        scope="warp",
    )
