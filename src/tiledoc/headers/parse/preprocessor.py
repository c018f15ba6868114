"""The ``#`` lines of a header. No condition is evaluated: every branch is documented."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from tiledoc.headers.parse.lexing import NAME, blank
from tiledoc.headers.symbols import Include, Span

_DIRECTIVE = re.compile(r"\n[^\S\n]*+(#[ \t]*(\w*)((?:[^\n\\]++|\\[ \t]*\n|\\)*+))")
_INCLUDED = re.compile(r"""#\s*include\s*[<"]([^<>"\n]+)[>"]""")
_SIMPLE = re.compile(r"!?(?:defined ?)?(?:\w+|\w*\([^()]*\))")


class Directive(NamedTuple):
    word: str
    #: What follows the word, on one line and without comments.
    rest: str
    span: Span


def directives(code: str) -> list[Directive]:
    return [
        Directive(
            m[2], " ".join(re.sub(r"\\\s*\n", " ", m[3]).split()), Span(m.start(1) - 1, m.end() - 1)
        )
        for m in _DIRECTIVE.finditer(f"\n{code}")
    ]


def _negate(test: str) -> str:
    if not _SIMPLE.fullmatch(test):
        return f"!({test})"
    return test[1:] if test.startswith("!") else f"!{test}"


def _test(directive: Directive) -> str:
    if directive.word.endswith("def"):
        test = f"defined({directive.rest})"
        return f"!{test}" if directive.word.endswith("ndef") else test
    return directive.rest


def _conjunction(tests: list[str]) -> str:
    tests = [test for test in tests if test not in ("", "1", "!0")]
    return " && ".join(f"({t})" if len(tests) > 1 and "||" in t else t for t in tests)


class Preprocessed:
    """Code without its ``#`` lines, and the condition that holds at each place."""

    def __init__(self, code: str) -> None:
        self.directives = directives(code)
        self.problems: list[tuple[int, str]] = []
        self.guard = self._guard(code)
        self._starts = [0]
        self._conditions = [""]
        chains = self._read_chains()
        #: The branches under ``#if 0``, which are treated as comments.
        self.disabled = [span for chain in chains for test, span in chain if test == "0"]
        self._text, self._chains = code, chains

    @cached_property
    def code(self) -> str:
        return blank(self._text, [*(d.span for d in self.directives), *self.disabled])

    @cached_property
    def rivals(self) -> list[list[Span]]:
        """Find branches that cannot be parsed in sequence, such as two heads for one body."""
        live = ([span for test, span in chain if test != "0"] for chain in self._chains)
        return [chain for chain in live if len(chain) > 1 and not self._whole(chain)]

    def condition(self, offset: int) -> str:
        return self._conditions[bisect_right(self._starts, offset) - 1]

    def live(self, word: str) -> list[Directive]:
        """Return the directives of one kind, except those under ``#if 0``."""
        found = (directive for directive in self.directives if directive.word == word)
        return [d for d in found if not any(a <= d.span.start < b for a, b in self.disabled)]

    def includes(self, text: str) -> list[Include]:
        """List the includes. ``text`` is the code with its strings still in it."""
        matches = (_INCLUDED.match(text, *directive.span) for directive in self.live("include"))
        return [Include(m[1], Span(*m.span(1)), self.condition(m.start())) for m in matches if m]

    def variant(self, index: int) -> str:
        """Return the code with one branch kept from each set of rivals."""
        return blank(
            self.code,
            [s for chain in self.rivals for s in chain if s != chain[min(index, len(chain) - 1)]],
        )

    def _guard(self, code: str) -> str:
        """Find the macro of an include guard, whose condition is not worth showing."""
        found = [d for d in self.directives if d.word != "pragma"]
        if len(found) < 3 or found[-1].word != "endif" or code[found[-1].span.end :].strip():
            return ""
        test = re.fullmatch(rf"! ?defined ?\(? ?({NAME}) ?\)?", _test(found[0]))
        defined = found[1].word == "define" and found[1].rest.removesuffix(" 1")
        return test[1] if test and defined == test[1] else ""

    def _read_chains(self) -> list[list[tuple[str, Span]]]:
        """Read each ``#if`` with its ``#elif`` and ``#else`` branches, as tests and bodies."""
        chains = []
        stack: list[list[Directive]] = []
        for directive in self.directives:
            word = directive.word
            if word in ("if", "ifdef", "ifndef"):
                stack.append([directive])
            elif word not in ("elif", "elifdef", "elifndef", "else", "endif"):
                continue
            elif not stack:
                self.problems.append((directive.span.start, f"#{word} has no #if; remove it"))
            elif word == "endif":
                chain = stack.pop()
                ends = [d.span.start for d in (*chain[1:], directive)]
                chains.append(
                    [(_test(d), Span(d.span.end, e)) for d, e in zip(chain, ends, strict=True)]
                )
            else:
                stack[-1].append(directive)
            tests = []
            for *earlier, current in stack[bool(self.guard) :]:
                tests += [*(_negate(_test(d)) for d in earlier), _test(current)]
            self._starts.append(directive.span.end)
            self._conditions.append(_conjunction(tests))
        self.problems += [
            (c[0].span.start, f"#{c[0].word} is never closed; add #endif") for c in stack
        ]
        return chains

    def _whole(self, chain: list[Span]) -> bool:
        """Whether each branch holds only complete declarations."""
        before = self.code[max(chain[0].start - 2000, 0) : chain[0].start].rstrip()
        bodies = [self.code[start:end].strip() for start, end in chain]
        return before[-1:] in ";{}:" and all(
            body[-1:] in ";}" and all(body.count(a) == body.count(b) for a, b in ("{}", "()"))
            for body in bodies
        )
