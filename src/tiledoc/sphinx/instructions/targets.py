"""The table under an entry: which targets the assembler accepts each form for."""

from __future__ import annotations

import contextlib
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from docutils import nodes

from tiledoc.model.diagnostics import Diagnostic, InputError, Location
from tiledoc.sphinx import pages
from tiledoc.sphinx.build.hooks import cache_of, depends
from tiledoc.sphinx.build.store import collected, logger, warn

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.environment import BuildEnvironment

    from tiledoc.instructions.support import Support
    from tiledoc.project.results import Results
    from tiledoc.ptx.forms import Form

NO_COMPILER = "The table of targets is left out: this site was built without a CUDA compiler."
#: The assembler's answers or, as a sentence, why there are none.
_support: WeakKeyDictionary[BuildEnvironment, Support | str] = WeakKeyDictionary()


class Forms(NamedTuple):
    forms: list[Form]


def check_forms(app: Sphinx, results: Results) -> None:
    by_page: dict[str, list[Form]] = {}
    for docname, item in collected(app.env, Forms):
        by_page.setdefault(docname, []).extend(item.forms)
    forms = [form for own in by_page.values() for form in own]
    if not forms:
        return
    support = _support[app.env] = _ask(app, forms)
    for docname, own in by_page.items():
        if isinstance(support, str):
            depends(app, docname, support)
        else:
            verdicts = [f.code in support.refusals and support.accepting(f.code) for f in own]
            depends(app, docname, repr([support.toolchain, support.targets, verdicts]))


def _ask(app: Sphinx, forms: list[Form]) -> Support | str:
    from tiledoc.instructions.support import AssemblerError

    try:
        support = _answers(app, [form.code for form in forms])
    except AssemblerError as error:
        warn([Diagnostic(forms[0].location, "instruction", f"no tables of targets: {error}")])
        return "The table of targets is left out: the assembler failed."
    if not support:
        return NO_COMPILER
    for form in (form for form in forms if form.code in support.refusals):
        if not support.accepting(form.code):
            reasons = support.refusals[form.code].values()
            # A target that has the instruction says what is wrong with this form of it.
            reason = min(reasons, key=lambda text: "target" in text)
            span = f"{support.targets[0]} to {support.targets[-1]}"
            message = f"no target from {span} accepts {form.mnemonic}: {reason}"
            warn([Diagnostic(form.location, "instruction", message)])
    return support


def _answers(app: Sphinx, codes: list[str]) -> Support | None:
    """Return the kept answers if they are enough. Otherwise ask the assembler, and keep those."""
    from tiledoc.instructions import target_table
    from tiledoc.instructions.support import find_support, has_assembler

    path = Path(app.confdir, app.config.tiledoc_records, target_table.NAME)
    kept, keeping = None, app.config.tiledoc_keep_targets
    try:
        kept = target_table.read(path) if keeping else None
    except InputError as error:
        warn([error.diagnostic("record", Location(str(path), 1))])
        keeping = False
    current = kept is not None and kept.refusals.keys() == set(codes)
    if not has_assembler() or (current and app.config.tiledoc_compile != "always"):
        return kept
    support = find_support(codes, cache_of(app), logger.info)
    if keeping and not current:
        logger.info(f"tiledoc: keeping the tables of targets in {path}")
        with contextlib.suppress(OSError):  # A checkout that is read-only can still be built.
            target_table.write(path, support, codes)
    return support


def fill_tables(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for entry in list(doctree.findall(nodes.container)):
        if forms := entry.attributes.pop("tiledoc_forms", None):
            support = _support[app.env]
            if isinstance(support, str):
                entry += pages.note(support)
            elif not all(code in support.refusals for _, _, code in forms):
                entry += pages.note(NO_COMPILER)
            elif pages.is_website(app):
                entry += pages.render("targets.html", rows=_rows(forms, support), support=support)
            else:
                entry += _as_list(_rows(forms, support))


def _rows(forms: list[tuple[str, str, str]], support: Support) -> dict[tuple[str, ...], list[str]]:
    """Group the forms that the same targets accept into rows, the most widely accepted first."""
    verdicts = Counter(m for m, _ in {(m, support.accepting(code)) for m, _, code in forms})
    rows: dict[tuple[str, ...], list[str]] = {}
    for mnemonic, statement, code in forms:
        # Where operands decide the targets, the mnemonic alone would be ambiguous.
        label = mnemonic if verdicts[mnemonic] == 1 else statement
        if label not in (labels := rows.setdefault(support.accepting(code), [])):
            labels.append(label)
    return dict(sorted(rows.items(), key=lambda row: -len(row[0])))


def _as_list(rows: dict[tuple[str, ...], list[str]]) -> nodes.bullet_list:
    texts = (f"{', '.join(rows[targets])}: {', '.join(targets) or 'no target'}" for targets in rows)
    return nodes.bullet_list("", *(nodes.list_item("", nodes.paragraph(text=t)) for t in texts))
