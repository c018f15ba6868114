"""The "Used in" list under an entry: the examples whose compiled PTX has that instruction."""

from __future__ import annotations

from collections import Counter
from html import escape
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from docutils import nodes
from sphinx.util.nodes import make_refnode

from tiledoc import languages
from tiledoc.model.binary import Binary
from tiledoc.model.kernel import Kernel
from tiledoc.model.phrases import gettext
from tiledoc.sphinx import pages
from tiledoc.sphinx.build.exclusion import published
from tiledoc.sphinx.build.hooks import cache_of, depends
from tiledoc.sphinx.instructions.domain import Entry, entries_of, longest_name
from tiledoc.sphinx.site import outline

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.project.results import Results

#: Uses beyond this many are folded away.
SHOWN = 4
_THEN = "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"


class Use(NamedTuple):
    """A section whose examples use an instruction."""

    page: str
    section: str
    heading: str
    #: The anchor of its first such kernel in each language, by the language's title.
    kernels: dict[str, str]
    #: Whether the section's title names the instruction, and whether its page's text does.
    titled: bool
    discussed: bool = False


class Usage(NamedTuple):
    #: The names of the entries that each kernel compiles to, by its page and anchor.
    compiled: dict[tuple[str, str], list[str]]
    #: The uses of each entry, by its page and anchor. The most instructive come first.
    uses: dict[tuple[str, str], list[Use]]
    #: Whether every kernel's PTX was available. Only then does an empty list mean "not used".
    complete: bool


_usage: WeakKeyDictionary[BuildEnvironment, Usage] = WeakKeyDictionary()


def compiled_in(env: BuildEnvironment, page: str, section: outline.Section) -> list[str]:
    """Return the names of the entries that a section's kernels compile to."""
    compiled = _usage[env].compiled
    return sorted({name for anchor in section.ids for name in compiled.get((page, anchor), ())})


def best_use(env: BuildEnvironment, entry: Entry) -> Use | None:
    return next(iter(_usage[env].uses.get(_place(entry), ())), None)


def _mnemonics(binaries: list[Binary]) -> list[str] | None:
    """Return the mnemonics in a kernel's binaries, or None if its PTX is not available."""
    from tiledoc.ptx.reader import mnemonics

    # Every kernel reads its arguments with ld.param, so that does not count as a use of ld.
    found = {m for binary in binaries for m in mnemonics(binary.ptx) if ".param" not in m}
    return sorted(found) if binaries else None


def find_uses(app: Sphinx, results: Results) -> None:
    env, entries = app.env, entries_of(app.env)
    usage = _usage[env] = Usage({}, {}, complete=False)
    if not entries:
        return
    kernels = {
        (page, f"kernel-{kernel.name}"): kernel
        for page, kernel in published(env, Kernel)
        if results.kernels.get(kernel.name) == kernel and not kernel.expected_error
    }
    compiled = [results.compiled_as(kernel.name)[0].name for kernel in kernels.values()]
    answers = cache_of(app).remember(
        lambda: [_mnemonics(results.binaries(name)) for name in compiled],
        "mnemonics",
        *(name + results.code_digest(name) for name in compiled),
    )
    found = {at: own for at, own in zip(kernels, answers, strict=True) if own is not None}
    names = {mnemonic: longest_name(mnemonic, entries) for mnemonic in set().union(*found.values())}
    for at, mnemonics in found.items():
        usage.compiled[at] = sorted({name for m in mnemonics if (name := names[m])})
    _list_uses(env, usage, kernels)
    usage = _usage[env] = usage._replace(complete=bool(kernels) and len(found) == len(kernels))
    for entry in entries.values():
        depends(app, entry.docname, repr((usage.uses.get(_place(entry)), usage.complete)))


def _place(entry: Entry) -> tuple[str, str]:
    return entry.docname, entry.anchor


def _list_uses(env: BuildEnvironment, usage: Usage, kernels: dict[tuple[str, str], Kernel]) -> None:
    entries = entries_of(env)
    mentions: Counter[tuple[tuple[str, str], str]] = Counter()
    for page, section in outline.sections(env):
        titled = set()
        for text in section.literals:
            if name := longest_name(text.lower().partition(" ")[0], entries):
                mentions[_place(entries[name]), page] += 1
                titled.update([_place(entries[name])] if text in section.title else [])
        heading = env.titles[page].astext()
        heading += f" {_THEN} {section.title}" if section.anchor else ""
        uses: dict[tuple[str, str], Use] = {}
        for anchor in section.ids:
            for name in usage.compiled.get((page, anchor), ()):
                place = _place(entries[name])
                use = uses.setdefault(
                    place, Use(page, section.anchor, heading, {}, place in titled)
                )
                use.kernels.setdefault(languages.get(kernels[page, anchor].language).title, anchor)
        for place, use in uses.items():
            usage.uses.setdefault(place, []).append(use)
    for place, found in usage.uses.items():
        usage.uses[place] = _ranked(found, {use.page: mentions[place, use.page] for use in found})


def _ranked(uses: list[Use], mentions: dict[str, int]) -> list[Use]:
    """Sort an instruction's uses, starting with the page that teaches it.

    That is the first page that names the instruction about as often as any other does. Among its
    sections, one that has the instruction in its title comes first.
    """
    enough = 0.4 * max(mentions.values())
    teacher = next(page for page, count in mentions.items() if count >= enough)
    marked = [use._replace(discussed=mentions[use.page] > 0) for use in uses]
    return sorted(marked, key=lambda use: (use.page != teacher, not use.discussed, not use.titled))


def _item(app: Sphinx, docname: str, use: Use) -> nodes.list_item:
    def link(text: str, anchor: str) -> nodes.reference:
        return make_refnode(app.builder, docname, use.page, anchor, nodes.Text(text))

    (_, first), *others = use.kernels.items()
    line = nodes.paragraph("", "", link(use.heading, first))
    for number, (language, anchor) in enumerate(others):
        line += [
            nodes.Text(gettext(" and ") if number else gettext(", also in ")),
            link(language, anchor),
        ]
    return nodes.list_item("", line)


def _list(app: Sphinx, docname: str, uses: list[Use]) -> list[nodes.Element]:
    def bullets(chosen: list[Use]) -> nodes.bullet_list:
        return nodes.bullet_list("", *(_item(app, docname, use) for use in chosen), bullet="*")

    made: list[nodes.Element] = [nodes.paragraph(text=gettext("Used in")), bullets(uses[:SHOWN])]
    if (rest := uses[SHOWN:]) and pages.is_website(app):
        more = escape(gettext("%(count)s more") % {"count": len(rest)})
        start = nodes.raw("", f"<details><summary>{more}</summary>", format="html")
        made += [start, bullets(rest), nodes.raw("", "</details>", format="html")]
    elif rest:
        made.append(
            nodes.paragraph(text=gettext("There are %(count)s more.") % {"count": len(rest)})
        )
    return made


def add_lists(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    usage = _usage[app.env]
    for entry in list(doctree.findall(nodes.container)):
        if place := entry.attributes.pop("tiledoc_entry", None):
            if uses := usage.uses.get(place):
                entry += nodes.container("", *_list(app, docname, uses), classes=["tiledoc-uses"])
            elif usage.complete:
                unused = gettext("No example on this site compiles to this instruction.")
                entry += pages.note(unused)
