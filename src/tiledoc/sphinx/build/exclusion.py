"""Keeps what ``only``, ``ifconfig`` and ``todo`` leave out of a site out of all that we publish.

Sphinx reads a page once for every builder and tag, and decides what to show only as it writes. So
each of our directives notes the conditions around it, and each build evaluates them. An excluded
kernel or run is still compiled, executed and recorded.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tiledoc.model.kernel import Kernel
from tiledoc.model.run import Run
from tiledoc.model.variants import comes_from
from tiledoc.project.results import Results
from tiledoc.sphinx.build import store
from tiledoc.sphinx.build.hooks import depends

T = TypeVar("T")
_CONDITIONAL = ("only", "ifconfig", "todo_node")


class Condition(NamedTuple):
    #: The name of the node that states it.
    kind: str
    expression: str


@dataclass
class Block:
    """One use of a directive of ours."""

    #: What it collected.
    items: list[object]
    #: This stays None if the directive's nodes never reach the page.
    conditions: list[Condition] | None = None


#: What this build leaves out, by identity.
_excluded: WeakKeyDictionary[BuildEnvironment, dict[int, object]] = WeakKeyDictionary()


def note_block(env: BuildEnvironment, made: Sequence[nodes.Node], items: list[object]) -> None:
    """Tie what a directive has collected to the nodes that it has made."""
    if elements := [node for node in made if isinstance(node, nodes.Element)]:
        store.collect(env, block := Block(items))
        for node in elements:
            node["tiledoc_block"] = block


def is_published(env: BuildEnvironment, item: object) -> bool:
    """Whether this build shows a collected value. Call it from ``tiledoc-results`` on."""
    return id(item) not in _excluded[env]


def published(env: BuildEnvironment, kind: type[T]) -> Iterator[tuple[str, T]]:
    """Like `store.collected`, for anything that ends up in the site."""
    return (pair for pair in store.collected(env, kind) if is_published(env, pair[1]))


def has_excluded_code(env: BuildEnvironment, block: Kernel | Run) -> bool:
    """Whether a kernel or a run is excluded, or holds the code of another that is."""
    parts: list[Kernel | Run] = [block, *block.earlier]
    names = {(type(part), part.name) for part in parts}
    names |= {(Kernel, name) for name in block.kernels} if isinstance(block, Run) else set()
    excluded = (item for item in _excluded[env].values() if isinstance(item, Kernel | Run))
    return any(
        type(b) is kind and comes_from(name, b.name) for b in excluded for kind, name in names
    )


def _condition(node: nodes.Element) -> Condition | None:
    return Condition(node.tagname, node.get("expr", "")) if node.tagname in _CONDITIONAL else None


def _holds(app: Sphinx, condition: Condition) -> bool:
    """Decide as Sphinx does. It reports a bad expression itself, and keeps only a bad ``only``."""
    if condition.kind == "todo_node":
        return bool(app.config.todo_include_todos)
    try:
        if condition.kind == "only":
            return app.tags.eval_condition(condition.expression)
        names = {value.name: value.value for value in app.config} | vars(app.config)
        return bool(eval(condition.expression, names | {"builder": app.builder.name}))
    except Exception:
        return condition.kind == "only"


def _note_conditions(app: Sphinx, doctree: nodes.document) -> None:
    for node in doctree.findall(nodes.Element) if store.on_page(app.env, Block) else ():
        if block := node.attributes.pop("tiledoc_block", None):
            block.conditions = []
            while (node := node.parent) is not None:
                block.conditions += filter(None, [_condition(node)])


def _decide(app: Sphinx, results: Results) -> None:
    excluded = _excluded[app.env] = {}
    for page, block in store.collected(app.env, Block):
        if block.conditions is None or not all(_holds(app, each) for each in block.conditions):
            excluded.update({id(item): item for item in block.items})
            depends(app, page, f"excluded by {block.conditions}")
    # A listing or a download may hold code from another page.
    for page, code in store.collected(app.env, object) if excluded else ():
        if not isinstance(code, Kernel | Run):
            continue
        resolved = (
            results.runs_of(code.name)[0] if isinstance(code, Run) else results.kernels[code.name]
        )
        if has_excluded_code(app.env, resolved):
            depends(app, page, f"{code.name} has excluded code")


def _empty_excluded(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Empty what Sphinx drops only after our handlers have filled it in or indexed it."""
    if _excluded[app.env] or app.config.tiledoc_search:
        for node in list(doctree.findall(nodes.Element)):
            if (condition := _condition(node)) and not _holds(app, condition):
                node.clear()


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _note_conditions, priority=900)
    app.connect("tiledoc-results", _decide, priority=10)
    app.connect("doctree-resolved", _empty_excluded, priority=100)
