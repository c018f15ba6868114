"""How the names of ``:vary:`` reach CUDA C++: as template arguments, in options, or as macros."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from tiledoc.model.diagnostics import InputError
from tiledoc.model.source import mask_comments

if TYPE_CHECKING:
    from tiledoc.languages.scanner import Scanner
    from tiledoc.model.kernel import Kernel
    from tiledoc.model.variants import Values


def depends_on(kernel: Kernel, name: str, scanner: Scanner) -> bool:
    stated = "\n".join([*kernel.options, *kernel.instantiate])
    return bool(re.search(rf"\b{name}\b", stated)) or _is_macro(kernel, name, scanner)


def with_values(kernel: Kernel, values: Values, scanner: Scanner) -> Kernel:
    known = dict(values)

    def filled(text: str) -> str:
        return re.sub(r"\w+", lambda word: known.get(word[0], word[0]), text)

    macros = [f"-D{name}={value}" for name, value in values if _is_macro(kernel, name, scanner)]
    return kernel._replace(
        options=(*map(filled, kernel.options), *macros),
        instantiate=tuple(dict.fromkeys(map(filled, kernel.instantiate))),
    )


def _is_macro(kernel: Kernel, name: str, scanner: Scanner) -> bool:
    """Whether the code uses the name, other than for a template's parameter."""
    blocks = (*kernel.earlier, kernel)
    texts = [text for block in blocks for text in (block.source.text, block.setting("prelude"))]
    texts += [scanner.source(path).text for path in scanner.includes(kernel).values()]
    code = "\n".join(mask_comments(text) for text in texts if name in text)
    # The compiler would only warn, and then give every variant the same value.
    defined = re.search(rf"#\s*define\s+{name}\b", code)
    guarded = re.search(rf"(#\s*ifndef\s|!\s*defined\b)[\s(]*{name}\b", code)
    if defined and not guarded:
        problem = f":vary: gives {name} its value, so this kernel may not define it"
        raise InputError(f"{problem}; put its #define within #ifndef {name}", kernel.location)
    if any(re.match(rf"(-D|--define-macro=){name}\b", option) for option in kernel.options):
        raise InputError(f":vary: gives {name} its value, so :options: may not", kernel.location)
    is_parameter = re.search(rf"\btemplate\s*<[^{{}};]*?\w\s+{name}\s*[,>=]", code)
    return bool(re.search(rf"\b{name}\b", code)) and not is_parameter
