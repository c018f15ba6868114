"""Which launches ``:profile:`` or ``:trace:`` asks for."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from tiledoc.model.diagnostics import InputError, suggest
from tiledoc.model.kernel import split_outside_brackets

MAX_CHOICES = 32


class Choices(NamedTuple):
    #: The labels of benches. One call of each one's function is observed.
    benches: tuple[str, ...]
    #: Maps an entry function's symbol and the number of its launch, counted from 1, to a label.
    launches: dict[tuple[str, int], str]
    #: Whether the author named them. A named choice that launches nothing is a mistake.
    named: bool = True

    @property
    def labels(self) -> list[str]:
        return [*self.benches, *self.launches.values()]

    def require(self, found: Collection[str]) -> None:
        """Raise `InputError` unless launches were found for these labels, or for enough of them."""
        if self.named and (absent := [label for label in self.labels if label not in found]):
            raise InputError(f'"{absent[0]}" made no launch that can be observed')
        if not found:
            where = "its benches launch" if self.benches else "it launches"
            raise InputError(f"{where} none of the page's kernels; name what to observe")


def parse_choices(option: str) -> tuple[str, ...]:
    """Parse names that are separated by commas or lines.

    A name with a comma needs double quotes.
    """
    if option.lower() in ("true", "yes"):  # MyST's YAML form spells an empty option so.
        return ()
    if option.count('"') % 2:
        raise InputError("has a quotation mark that is not closed")
    names = []
    for number, part in enumerate(option.split('"')):
        names += [part] if number % 2 else split_outside_brackets(part, ",\n")
    if len(names) > MAX_CHOICES:
        raise InputError(f"names {len(names)} launches, and the limit is {MAX_CHOICES}")
    return tuple(dict.fromkeys(" ".join(name.split()) for name in names))


def parse_block(option: str) -> tuple[int, ...]:
    """Parse a block's index, such as ``3``, or ``3, 1`` in a grid of two dimensions."""
    numbers = option.strip("()[] ").replace(",", " ").split()
    if not 1 <= len(numbers) <= 3 or not all(re.fullmatch("[0-9]{1,9}", n) for n in numbers):
        raise InputError(f'expected a block\'s index, such as 3 or 3, 1, not "{option}"')
    return (*map(int, numbers), 0, 0)[:3]


def match_label(name: str, labels: Iterable[str]) -> str | None:
    """Find the label that matches a name, ignoring spaces and letter case."""
    alike = [label for label in labels if _squeezed(label) == _squeezed(name)]
    return name if name in alike else next(iter(alike), None)


def _squeezed(name: str) -> str:
    return "".join(name.casefold().split())


def resolve(
    asked: Sequence[str], benches: Sequence[str], own: dict[str, str], others: dict[str, str]
) -> Choices:
    """Work out which benches and launches the names in ``asked`` stand for.

    ``own`` maps the names of the page's entry functions to their symbols, and ``others`` does so
    for libraries. If no name is given, every bench is chosen or, if there is no bench, the first
    launch of each of the page's own functions.
    """
    entries = others | own
    if not asked:
        firsts = {} if benches else {(symbol, 1): name for name, symbol in own.items()}
        return Choices(tuple(benches[:MAX_CHOICES]), firsts, named=False)
    chosen, launches = [], {}
    for name in asked:
        numbered = re.fullmatch(r"(.*?) ?# ?([1-9]\d{0,8})", name)
        if bench := match_label(name, benches):
            chosen.append(bench)
        elif entry := match_label(numbered[1] if numbered else name, entries):
            number = int(numbered[2]) if numbered else 1
            launches[entries[entry], number] = f"{entry}#{number}" if numbered else entry
        else:
            known = [*benches, *entries]
            listed = ", ".join(f'"{each}"' for each in known[:12]) or "none"
            advice = suggest(name, known) or f"; it has {listed}"
            raise InputError(f'it has no bench or entry function "{name}"{advice}')
    return Choices(tuple(dict.fromkeys(chosen)), launches)
