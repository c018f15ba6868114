"""Macros that decorate declarations. The grammar cannot read them, so they are masked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from tiledoc.headers.parse.lexing import NAME, blank, closing, spaces

SPACES = ("__host__", "__device__", "__global__")

#: Each macro with what it says about a declaration. ``NAME()`` takes arguments, and ``...``
#: stands for them.
KNOWN: dict[str, str] = {
    **{space: space for space in SPACES},
    **dict.fromkeys(
        [
            "CUTLASS_HOST_DEVICE",
            "CUTE_HOST_DEVICE",
            "CUTE_HOST_RTC",
            "_CCCL_HOST_DEVICE",
            "_CCCL_API",
            "_LIBCUDACXX_HIDE_FROM_ABI",
            "_LIBCUDACXX_INLINE_VISIBILITY",
            "CUB_RUNTIME_FUNCTION",
            "__CUDA_HOSTDEVICE__",
        ],
        "__host__ __device__",
    ),
    **dict.fromkeys(
        ["CUTLASS_DEVICE", "CUTE_DEVICE", "_CCCL_DEVICE", "_CCCL_DEVICE_API"], "__device__"
    ),
    **dict.fromkeys(["CUTLASS_HOST", "CUTE_HOST", "_CCCL_HOST", "_CCCL_HOST_API"], "__host__"),
    **dict.fromkeys(["CUTLASS_GLOBAL", "CUB_DETAIL_KERNEL_ATTRIBUTES"], "__global__"),
    **dict.fromkeys(["CUTE_INLINE_CONSTANT", "_CCCL_GLOBAL_CONSTANT"], "constexpr"),
    **dict.fromkeys(
        [
            "__forceinline__",
            "__noinline__",
            "__inline__",
            "__forceinline",
            "__inline_hint__",
            "__nv_pure__",
            "__no_return__",
            "__cdecl",
            "__tile__",
            "__tile_global__",
            "__thread__",
            "__shared__",
            "__constant__",
            "__managed__",
            "__grid_constant__",
            "__restrict__",
            "__restrict",
            "__extension__",
            "__launch_bounds__()",
            "__maxnreg__()",
            "__local_maxnreg__()",
            "__block_size__()",
            "__cluster_dims__()",
            "__align__()",
            "__builtin_align__()",
            "__CUDA_ALIGN__()",
            "__attribute__()",
            "__declspec()",
            "__pragma()",
            "_Pragma()",
            "alignas()",
            "__cudart_builtin__",
            "__device_builtin__",
            "__device_builtin_surface_type__",
            "__device_builtin_texture_type__",
            "__tile_builtin__",
            "__dv()",
            "__CUDA_DEPRECATED",
            "CUDAAPI",
            "CUDARTAPI",
            "CUDA_CB",
            "CUDART_CB",
            "CUDART_DEVICE",
            "CUTLASS_PRAGMA_UNROLL",
            "CUTLASS_PRAGMA_NO_UNROLL",
            "CUTLASS_GEMM_LOOP",
            "CUTLASS_GRID_CONSTANT",
            "CUTLASS_LAMBDA_FUNC_INLINE",
            "CUTLASS_CONSTEXPR_IF_CXX17",
            "CUTLASS_THREAD_LOCAL",
            "CUTE_UNROLL",
            "CUTE_NO_UNROLL",
            "CUTE_GRID_CONSTANT",
            "CUTE_ALIGNAS()",
            "__CUTE_REQUIRES()",
            "__CUTE_REQUIRES_V()",
            "CUB_DEPRECATED",
            "CUB_DEPRECATED_BECAUSE()",
            "CCCL_DEPRECATED",
            "CCCL_DEPRECATED_BECAUSE()",
            "_CCCL_FORCEINLINE",
            "_CCCL_NODISCARD",
            "_CCCL_VISIBILITY_HIDDEN",
            "_CCCL_EXEC_CHECK_DISABLE",
            "_CCCL_HIDE_FROM_ABI",
            "_CCCL_GRID_CONSTANT",
            "_CCCL_RESTRICT",
            "_CCCL_DECLSPEC_EMPTY_BASES",
            "_CCCL_NO_UNIQUE_ADDRESS",
            "_CCCL_SUPPRESS_DEPRECATED_PUSH",
            "_CCCL_SUPPRESS_DEPRECATED_POP",
            "_CCCL_DIAG_PUSH",
            "_CCCL_DIAG_POP",
            "_CCCL_ALIGNAS()",
            "_CCCL_REQUIRES()",
        ],
        "",
    ),
    "CUB_NAMESPACE_BEGIN": "namespace cub {",
    "CUB_NAMESPACE_END": "}",
    "THRUST_NAMESPACE_BEGIN": "namespace thrust {",
    "THRUST_NAMESPACE_END": "}",
    "_LIBCUDACXX_BEGIN_NAMESPACE_CUDA": "namespace cuda {",
    "_LIBCUDACXX_END_NAMESPACE_CUDA": "}",
    "_LIBCUDACXX_BEGIN_NAMESPACE_STD": "namespace cuda::std {",
    "_LIBCUDACXX_END_NAMESPACE_STD": "}",
}

#: What a macro that writes a template's parameter list stands for.
TEMPLATE = "template <...>"

_WORD = re.compile(rf"\s*({NAME})")
_ATTRIBUTE = re.compile(r"\[\[.*?\]\]", re.DOTALL)
_CALL = re.compile(r"\s*\(")


class Use(NamedTuple):
    """One use of a macro. Its arguments lie between ``inside`` and the last character."""

    start: int
    inside: int
    end: int
    meaning: str


def _any_of(names: Iterable[str]) -> re.Pattern[str]:
    words = sorted({re.escape(name.removesuffix("()")) for name in names})
    return re.compile(rf"\b(?:{'|'.join(words)})\b" if words else "(?!)")


class Macros:
    def __init__(self, table: Mapping[str, str]) -> None:
        self.table = dict(table)
        self._pattern = _any_of(table)
        self._structural = {name for name, text in table.items() if re.search("[{};]", text)}

    def __contains__(self, name: str) -> bool:
        return name in self.table or f"{name}()" in self.table

    def _uses(self, pattern: re.Pattern[str], code: str) -> Iterator[Use]:
        for match in pattern.finditer(code):
            name, (start, end) = match[0], match.span()
            if name in self.table:
                yield Use(start, end, end, self.table[name])
            elif call := _CALL.match(code, end):
                yield Use(start, call.end(), closing(code, end) or end, self.table[f"{name}()"])

    def mask(self, code: str) -> tuple[str, list[str]]:
        """Blank these macros and attributes, and return the code with the words they stood for.

        A template's parameter list is spelled out in place, if the macro's name leaves room.
        """
        spans = [match.span() for match in _ATTRIBUTE.finditer(code)]
        words: list[str] = []
        for start, inside, end, meaning in self._uses(self._pattern, code):
            if meaning == TEMPLATE and start + len("template<") <= inside < end:
                opening = "template<".rjust(inside - start)
                code = f"{code[:start]}{opening}{code[inside : end - 1]}>{code[end:]}"
            else:
                words += meaning.split()
                spans.append((start, end))
        return blank(code, spans), words

    def skip(self, code: str, at: int, wanted: Callable[[str], bool]) -> int:
        """Return the offset after the macros at ``at`` whose meaning is ``wanted``."""
        while (word := _WORD.match(code, at)) and word[1] in self.table:
            if not wanted(self.table[word[1]]):
                break
            at = word.end()
        return at

    def expand_structure(self, code: str) -> tuple[str, dict[int, str]]:
        """Turn macros such as ``CUB_NAMESPACE_BEGIN`` into the brace or semicolon they stand for.

        Also return the namespace that each brace opens.
        """
        present = _any_of(name for name in self._structural if name.removesuffix("()") in code)
        parts: list[str] = []
        opened, done = {}, 0
        for start, inside, end, meaning in self._uses(present, code):
            if start < done:  # It is among the arguments of the one before.
                continue
            # Without the semicolon, the brace would seem to continue the declaration before it.
            # A macro of one letter has room for the brace alone.
            mark = (";{" if "{" in meaning else "}" if "}" in meaning else ";")[start - end :]
            if "{" in mark:
                text = meaning.replace("...", code[inside : end - 1].strip())
                opened[start + len(mark) - 1] = "::".join(re.findall(r"namespace\s+([\w:]+)", text))
            parts += (code[done:start], mark, spaces(code[start + len(mark) : end]))
            done = end
        return "".join(parts) + code[done:], opened
