"""A kernel with one access pattern on each line, for holding traces against Nsight Compute."""

from tiledoc.instruments.profile import PROFILER
from tiledoc.instruments.profile.margin import margins
from tiledoc.instruments.trace import TRACER, traffic

PRELUDE = r"""
#define SHARED(byte) unsigned(__cvta_generic_to_shared(tile) + (byte))
#define GLOBAL(byte) __cvta_generic_to_global(x + (byte))
#define IF(text) "{ .reg .pred p; setp.ne.u32 p, %5, 0; @p " text "; }"
#define ACCESS(text, kind, address, on) { unsigned a = l, b = 1, c = 2, d = 3; asm volatile(IF(text) : "+r"(a), "+r"(b), "+r"(c), "+r"(d) : kind(address), "r"(unsigned(on)) : "memory"); sum += a + b + c + d; __syncthreads(); }
#define COPY(text, to, from, on) { asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p " text "; cp.async.wait_all; }" :: "r"(SHARED(to)), "l"(GLOBAL(from)), "r"(unsigned(on)), "r"(l < 20 ? 16 : 0) : "memory"); __syncthreads(); }
extern "C" __global__ void patterns(char* x, unsigned* y, int zero) {
  __shared__ __align__(1024) char tile[32768];
  unsigned l = threadIdx.x % 32 + zero, w = threadIdx.x / 32, sum = 0;
""".strip("\n")  # noqa: E501
_FORMS = {1: "u8 %0", 2: "u16 %0", 4: "u32 %0", 8: "v2.u32 {%0, %1}", 16: "v4.u32 {%0, %1, %2, %3}"}
_MATRICES = {1: "{%0}", 2: "{%0, %1}", 4: "{%0, %1, %2, %3}"}


def _access(text, space, byte, on):
    if space == "generic":
        return f'ACCESS("{text}", "l", {byte}, {on})'
    kind = "r" if space == "shared" else "l"
    return f'ACCESS("{text}", "{kind}", {space.upper()}({byte}), {on})'


def load(space, width, byte, on="1"):
    where = "" if space == "generic" else f".{space}"
    return _access(f"ld{where}.{_FORMS[width]}, [%4]", space, byte, on)


def store(space, width, byte, on="1"):
    where, (form, value) = "" if space == "generic" else f".{space}", _FORMS[width].split(" ", 1)
    return _access(f"st{where}.{form} [%4], {value}", space, byte, on)


def ldmatrix(count, byte, trans=""):
    text = f"ldmatrix.sync.aligned.m8n8.x{count}{trans}.shared.b16 {_MATRICES[count]}, [%4]"
    return _access(text, "shared", byte, "1")


def stmatrix(count, byte):
    text = f"stmatrix.sync.aligned.m8n8.x{count}.shared.b16 [%4], {_MATRICES[count]}"
    return _access(text, "shared", byte, "1")


def copy(width, to, source, on="1", cache="ca", size=""):
    return f'COPY("cp.async.{cache}.shared.global [%0], [%1], {width}{size}", {to}, {source}, {on})'


def atomic(space, byte, on="1"):
    return _access(f"atom.{space}.exch.b32 %0, [%4], %0", space, byte, on)


PATTERNS = {
    "a row of words": load("shared", 4, "4 * l"),
    "a column of words": load("shared", 4, "128 * l"),
    "every second word": load("shared", 4, "8 * l"),
    "a padded column": load("shared", 4, "132 * l"),
    "a swizzled column": load("shared", 4, "128 * l + 4 * (5 ^ l)"),
    "one word for all": load("shared", 4, "64 + zero"),
    "four words of one bank, broadcast": load("shared", 4, "l / 8 * 128"),
    "a column in five lanes": load("shared", 4, "128 * l", "l < 5"),
    "a column in one warp only": load("shared", 4, "128 * l", "w == 1"),
    "a row of bytes": load("shared", 1, "l"),
    "a column of halves": load("shared", 2, "64 * l"),
    "a stored column": store("shared", 4, "128 * l"),
    "a row of 8 bytes": load("shared", 8, "8 * l"),
    "a column of 8 bytes": load("shared", 8, "128 * l"),
    "8 bytes for all": load("shared", 8, "8 + zero"),
    "8 bytes for each pair": load("shared", 8, "l / 2 * 8"),
    "8 bytes for each half": load("shared", 8, "l % 16 * 8"),
    "8 bytes in half a warp": load("shared", 8, "8 * l", "l < 16"),
    "8 bytes stored by pairs": store("shared", 8, "l / 2 * 8"),
    "a row of 16 bytes": load("shared", 16, "16 * l"),
    "a column of 16 bytes": load("shared", 16, "128 * l"),
    "a swizzled column of 16 bytes": load("shared", 16, "128 * l + 16 * (3 ^ l % 8)"),
    "16 bytes for all": load("shared", 16, "32 + zero"),
    "16 bytes for each four": load("shared", 16, "l / 4 * 16"),
    "16 bytes for each quarter": load("shared", 16, "l % 8 * 16"),
    "16 bytes in odd lanes": load("shared", 16, "16 * l", "l % 2"),
    "16 bytes stored 64 apart": store("shared", 16, "64 * l"),
    "16 bytes stored by three lanes": store("shared", 16, "16 * l", "l < 3"),
    "ldmatrix from plain rows": ldmatrix(4, "l % 16 * 128 + l / 16 * 16"),
    "ldmatrix from padded rows": ldmatrix(4, "l % 16 * 144 + l / 16 * 16"),
    "ldmatrix from swizzled rows": ldmatrix(4, "l % 16 * 128 + (l / 16 ^ l % 8) * 16"),
    "ldmatrix of two, transposed": ldmatrix(2, "64 * l", ".trans"),
    "ldmatrix of one": ldmatrix(1, "32 * l"),
    "stmatrix to plain rows": stmatrix(4, "128 * l"),
    "stmatrix to dense rows": stmatrix(2, "16 * l"),
    "consecutive floats": load("global", 4, "4 * l"),
    "floats one off": load("global", 4, "4 * l + 4"),
    "every second float": load("global", 4, "8 * l"),
    "a global column": store("global", 4, "1024 * l + 4 * w"),
    "one float for all": load("global", 4, "zero"),
    "floats backwards": load("global", 4, "124 - 4 * l"),
    "floats in seven lanes": load("global", 4, "16 * l", "l < 7"),
    "consecutive bytes": load("global", 1, "l + 7"),
    "consecutive 8 bytes": load("global", 8, "8 * l"),
    "consecutive 16 bytes": store("global", 16, "16 * l"),
    "16 bytes, 48 apart": load("global", 16, "48 * l"),
    "16 bytes for each quarter, global": load("global", 16, "l % 8 * 16"),
    "generic, to shared memory": load("generic", 4, "(zero ? x : tile) + 64 * l"),
    "generic, to global memory": load("generic", 8, "(zero ? tile : x) + 24 * l"),
    "generic, to both": store("generic", 4, "(l % 2 ? tile : x) + 64 * l"),
    "cp.async of rows": copy(16, "16 * l", "16 * l", cache="cg"),
    "cp.async of swizzled rows": copy(
        16, "l / 8 * 128 + (l ^ l / 8) % 8 * 16", "l / 8 * 1024 + l % 8 * 16", cache="cg"
    ),
    "cp.async to a column": copy(16, "128 * l", "16 * l"),
    "cp.async of words": copy(4, "4 * l", "4 * l", "l < 24"),
    "cp.async that fills zeros": copy(16, "16 * l", "16 * l", cache="cg", size=", %3"),
    "a global atomic": atomic("global", "16 * l"),
    "a shared atomic on a row": atomic("shared", "4 * l"),
    "a shared atomic on a column": atomic("shared", "128 * l"),
    "a shared atomic on one word": atomic("shared", "zero"),
}
#: The kernel's line for each pattern.
LINES = {name: PRELUDE.count("\n") + 2 + number for number, name in enumerate(PATTERNS)}
SOURCE = "\n".join([PRELUDE, *PATTERNS.values(), "  y[threadIdx.x] = sum;", "}"])
SCRIPT = 'patterns(cp.zeros(1 << 16, "int8"), output(64, "uint32"), 0, grid=1, block=64)'


def assert_agreement(record, sass, name):
    """The pattern's wavefronts and sectors, actual and ideal, are the same by both instruments."""
    assert not (problem := TRACER.of(record).problem or PROFILER.of(record).problem), problem
    (traced,), (profiled,) = TRACER.of(record).launches, PROFILER.of(record).launches
    sites, requests = traced.contents()
    ours = {"shared": [0, 0], "global": [0, 0]}
    for request in (each for each in requests if sites[each.site].lines[-1] == LINES[name]):
        actual, ideal, _ = traffic.cost(sites[request.site], request)
        ours[request.space][0] += actual
        ours[request.space][1] += ideal
    theirs = margins(profiled.counts(), sass).lines[LINES[name]]
    assert ours == {"shared": list(theirs.wavefronts), "global": list(theirs.sectors)}
    assert any(ours["shared"] + ours["global"])
