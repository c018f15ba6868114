"""Other people's code as it is: whole files, fragments, libraries and habitual includes."""

import re
from importlib.metadata import distribution

import pytest
from support.project import Project

from tiledoc.languages.cuda.whole.exports import definitions
from tiledoc.model import packages

RUN = "\n.. kernel-run:: k\n\n   check(np.ones(1), np.ones(1))\n"
STORE = "__global__ void k(int* x) { *x = V; }"


def directive(code, *options):
    lines = [".. kernel:: cuda", *(f"   {option}" for option in options), ""]
    return "\n".join([*lines, *(f"   {line}" for line in code.split("\n")), "", ""])


NVCC = ":compiler: NVCC"
WHOLE = directive(
    "template <class T> __global__ void put(T* y) { *y = bf16(1); }\n"
    "template <class T> void launch(T* y) { cuInit(0); put<<<1, 1>>>(y); }\n"
    "int main() { return ANSWER; }",
    *(":name: whole", NVCC, ":link: cuda", ":instantiate: launch<float>", ":show: ptx"),
    ":prelude:\n      #include <cuda.h>\n      #include <cuda_bf16.h>",
    "   __device__ unsigned lane() { return threadIdx.x % 32; }",
    "   typedef __nv_bfloat16 bf16;\n      #define ANSWER 0",
)
#: Each kernel has one warning, which holds the text, at the line that is marked.
MISTAKES = {
    "host": ("void f() {\n  nothing();  // here\n}", [NVCC], 'identifier "nothing" is undefined'),
    "header": ("\n#include <absent.h>  // here", [NVCC], "add its folder to tiledoc_libraries"),
    "link": ("void g();  // here\nint main() { g(); }", [NVCC], "g() is used but not defined"),
    "cascade": (
        "#include <cstdio>\nvoid a() {}\nvoid b() {}\nint main() {}  // here",
        [],
        'add ":compiler: nvcc"',
    ),
    "helpers": ("int a() { return 1; }  // here\nint b() { return 2; }", [], ":compiler: nvcc"),
    "nested": (
        "__global__ void k(int n) {\n        if (n) k<<<1, 1>>>(n - 1);  // here\n}",
        [NVCC],
        'compilation mode; add ":options: -rdc=true" [tiledoc.compile]',
    ),
    "unlinked": (
        "extern __device__ int far(int);  // here\n__global__ void k(int* x) { *x = far(1); }",
        [":options: -rdc=true"],
        "far(int) is used but not defined",
    ),
}
HABITS = {
    "uint": "__global__ void k(uint* x) { *x = min(uint32_t(1), *x) + (INFINITY > 0); }",
    "algorithm": "#include <algorithm>\n#include <cublas_v2.h>\n"
    "__global__ void k(int* x) { std::swap(x[0], x[1]); *x = std::max(x[0], 1); }",
    "move": "#include <cuda/std/array>\n__global__ void k(int* x) { *x = std::move(x[1]); }",
    "own-uint": "__device__ float uint;\n__global__ void k() { uint = 1; }",
    "dependent": "#include <cuda_runtime.h>\n"
    "__global__ void k() { cudaGridDependencySynchronize(); }",
    "continued": f'#include \\\n  "v.h"\n{STORE}',
    "detour": f'#include "empty/../v.h"\n{STORE}',
    "asked": f'#if __has_include("v.h")\n#define V 1\n#endif\n{STORE}',
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    page = "Page\n====\n\n" + WHOLE
    for name, (code, options, _) in MISTAKES.items():
        page += directive(code.replace("here", f"here: {name}."), *options)
    habits = "".join(
        directive(code, f":name: {name}", ":arch: sm_90", ":show: ptx")
        for name, code in HABITS.items()
    )
    files = {"index.rst": page, "habits.rst": f":orphan:\n\n{habits}"}
    files |= {"kernels/v.h": "#define V 1\n", "kernels/empty/other.h": ""}
    project = Project(tmp_path_factory.mktemp("existing")).write(files)
    return project, project.build()


def test_a_fragment_compiles_whole_after_its_prelude(built):
    _, result = built
    assert len([line for line in result.warnings if line.startswith("index")]) == len(MISTAKES)
    listing = (result.out / "_listings/index/whole.ptx.js").read_text("utf-8")
    assert re.search(r'data-from=\\"1\\">[^\n]{0,200}?st\.global\.', listing)
    assert "_ZN4cuda" not in next(result.out.rglob("move.ptx.js")).read_text("utf-8")
    assert "typedef" not in result.html("index")


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_one_warning_at_its_line(built, name):
    project, result = built
    place = f"index.rst:{project.line_of('index.rst', f'here: {name}.')}: "
    [warning] = [line for line in result.warnings if line.startswith(place)]
    assert MISTAKES[name][2] in warning


def test_habitual_code_compiles_under_nvrtc(built):
    assert [line for line in built[1].warnings if not line.startswith("index")] == []


def test_functions_are_found_at_namespace_scope_only():
    text = """# 1 "system.h"
        void theirs() {}
# 1 "k.cu"
        struct S { int get() { return 1; } S(); };
        S::S() : a{1} {}
        auto lambda = [](int x) { return "}"; };
        int table[] = {1, f(2)};
        extern "C" { __attribute__((global)) void __attribute__((launch_bounds(32))) k(int* y) {} }
        __attribute__((device)) int helper(int x) { return '{'; }
        namespace a::b { namespace { static auto f(int n, float v = g(1, 2)) -> int {} } }
        template <class T = int> std::function<void(T)> make(unsigned int, T value) {}
        bool operator==(S, S) { return true; }
    """
    found = [
        (each.qualified, each.parameter_names, each.is_kernel, each.is_template)
        for each in definitions(text, ["k.cu"])
    ]
    assert found == [
        ("k", ["y"], True, False),
        ("a::b::f", ["n", "v"], False, False),
        ("make", ["", "value"], False, True),
    ]


def test_an_include_behind_a_macro_is_an_input(project, host):
    choice = """
        #define TEXT(x) #x
        #define PATH(name) TEXT(tiles/name.h)
        #define JOIN(a, b) a##b
        #define EXPANDED(name) PATH(name)
        #ifdef LARGE
        #define CHOSEN EXPANDED(JOIN(size_, 64))
        #else
        #define CHOSEN "tiles/small.h"
        #endif
        #include CHOSEN
    """
    files = {"kernels/choice.h": choice, "kernels/tiles/small.h": "#define V 1\n"}
    files |= {"kernels/tiles/size_64.h": "#define V 64\n", "kernels/tiles/other.h": "// one\n"}
    page = directive(f'#include "choice.h"\n{STORE}', ":name: k", ":options: -DLARGE") + RUN
    built = project.write({**files, "index.rst": page}).build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    project.edit("kernels/tiles/other.h", "one", "two")
    assert project.build(tiledoc_execute="never").states() == ["passed"]
    project.edit("kernels/tiles/size_64.h", "64", "65")
    project.edit("kernels/tiles/small.h", "1", "2")
    [warning] = project.build(tiledoc_execute="never").warnings
    assert "kernels/tiles/size_64.h, kernels/tiles/small.h changed" in warning


def test_a_header_behind_a_macro_wins_over_a_librarys_of_its_name(project, host):
    files = {"kernels/size.h": "#define V 1\n", "lib/size.h": "#error the project's comes first\n"}
    page = directive(f'#define SIZE "size.h"\n#include SIZE\n{STORE}', ":name: k") + RUN
    project.write({**files, "index.rst": page}, 'tiledoc_libraries = {"lib": ["lib"]}')
    built = project.build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    project.edit("kernels/size.h", "1", "2")
    assert "kernels/size.h changed" in project.build(tiledoc_execute="never").errors


def test_an_include_through_a_link_reads_the_file_that_a_compiler_would(project, host):
    files = {"real/lib/a.h": '#include "../cfg.h"\n', "real/cfg.h": "#define V 1\n"}
    files |= {"kernels/cfg.h": "#error this one is not included\n"}
    project.write(
        {**files, "index.rst": directive(f'#include "lib/a.h"\n{STORE}', ":name: k") + RUN}
    )
    (project.path / "kernels/lib").symlink_to("../real/lib")
    assert project.build().states() == ["passed"]
    project.edit("real/cfg.h", "1", "2")
    assert project.build(tiledoc_execute="never").states() == ["stale"]


def test_a_library_is_toolchain_and_not_input(project, host):
    library = {"vendor/include/lib/v.h": "inline int on_host() { return 1; }\n#define V 41\n"}
    page = directive(f"#include <lib/v.h>\n{STORE}", ":name: k") + RUN
    conf = 'tiledoc_libraries = {"lib": ["vendor/include"]}'
    built = project.write({**library, "index.rst": page}, conf).build()
    assert (built.warnings, built.states()) == ([], ["passed"])
    assert re.search(r"lib headers [0-9a-f]{8}", built.html("index"))
    script = next(built.out.rglob("k-example.py")).read_text("utf-8")
    assert "V 41" not in script and 'example.library("lib", ["vendor/include"])' in script

    (project.path / "vendor").rename(project.path / "moved")
    built = project.build(tiledoc_execute="never")
    assert (built.warnings, built.states()) == ([], ["passed"])
    project.edit("conf.py", "vendor", "moved")
    project.edit("moved/include/lib/v.h", "41", "oops")
    [warning] = project.build(tiledoc_compile="always", tiledoc_execute="never").warnings
    assert 'identifier "oops" is undefined' in warning


@pytest.mark.corpus
def test_cute_compiles_under_nvrtc_with_no_flag(project):
    include = distribution("nvidia-cutlass").locate_file("cutlass_library/source/include")
    code = "#include <cute/tensor.hpp>\n__global__ void k(float* x) {\n"
    code += "  cute::make_tensor(cute::make_gmem_ptr(x), cute::make_shape(4, 8))(1, 2) = 3;\n}"
    conf = f'tiledoc_libraries = {{"cutlass": "{include}"}}'
    assert project.write({"index.rst": directive(code)}, conf).build().warnings == []


def test_a_missing_header_of_nvidias_names_its_package(monkeypatch):
    from support.batch import kernel

    from tiledoc.languages.cuda import logs
    from tiledoc.model.translation_unit import Unit

    others = {n: version for n, version in packages.installed().items() if "crt" not in n}
    monkeypatch.setattr(logs, "installed", lambda: others)
    said = logs.explain('cannot open source file "crt/mma.h"', Unit(kernel("k", STORE), "sm_80"))
    assert said.endswith("pip install nvidia-cuda-crt")
