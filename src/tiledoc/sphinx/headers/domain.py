"""The ``symbol`` and ``header-file`` roles, the ``symbol`` directive, search and inventory."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.domains import Domain, ObjType
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode

from tiledoc.model.diagnostics import InputError, Location
from tiledoc.sphinx.build.directive import Directive, flag
from tiledoc.sphinx.build.domain import domain_name, register, register_domain, register_role
from tiledoc.sphinx.build.store import collect
from tiledoc.sphinx.headers.comment_rst import AbsentFile, CommentDirective
from tiledoc.sphinx.headers.configuration import docname_of, reference_of

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.builders import Builder
    from sphinx.environment import BuildEnvironment

_KINDS = """namespace class specialisation function alias using concept enum enumerator constant
variable macro topic"""


class Question(NamedTuple):
    """What a page asks of the headers: a function of `tiledoc.headers.queries`, and arguments."""

    asked: tuple[Any, ...]
    location: Location


class placed_symbol(nodes.General, nodes.Element):
    """Stands for an entry in a guide until the page is written."""


class SymbolDirective(Directive):
    options_known: ClassVar[dict[str, Callable[[str], Any]]] = {"members": flag}

    def build(self) -> list[nodes.Node]:
        if not self.argument:
            raise InputError(f"{self.name} needs a name, such as tiles::load")
        asked = ("entry", " ".join(self.argument.split()), self.options.get("members", False))
        collect(self.env, Question(asked, self.location))
        return [
            placed_symbol(asked=asked, docname=self.env.docname),
            *self.parse_content_to_nodes(),
        ]


class HeaderRole(XRefRole):
    # "Tile<float>" is a name. Only after a space do angle brackets hold the target of a title.
    explicit_title_re = re.compile(r"^([^<]+?)\s+(?<!\x00)<(.*)>$", re.DOTALL)

    def __init__(self, kind: str) -> None:
        super().__init__()
        self.kind = kind

    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        # The role has other names than its domain's, and links alike under each.
        self.name = f"{domain_name(self.env, 'header')}:{self.kind}"
        return super().run()

    def process_link(
        self,
        env: BuildEnvironment,
        refnode: nodes.Element,
        has_explicit_title: bool,
        title: str,
        target: str,
    ) -> tuple[str, str]:
        target = " ".join(target.split())
        if target.startswith("~"):
            target = target[1:]
            last = re.split(r"::(?![^<(]*[>)])|/", target)[-1]
            title = title if has_explicit_title else last
        path, line = self.get_source_info()
        collect(env, Question((self.kind, target), Location(str(path), line or 1)))
        return title, target


def in_other_sites(env: BuildEnvironment, name: str) -> bool:
    inventory = getattr(env, "intersphinx_inventory", {})
    return any(name in names for kind, names in inventory.items() if kind.startswith("header:"))


def link(
    builder: Builder, asked: tuple[Any, ...], docname: str, content: nodes.Element
) -> nodes.reference | None:
    """Link some content to the entry that answers a question, if there is one."""
    reference = reference_of(builder.env)
    answer = reference.ask(*asked) if reference and not reference.missing else None
    if not isinstance(answer, tuple) or not answer[0]:
        return None
    (page, anchor), title = answer
    return make_refnode(builder, docname, docname_of(builder.env, page), anchor, content, title)


class HeaderDomain(Domain):
    """The domain of header symbols. It stores nothing, as the reference has its own cache."""

    name = "header"
    label = "C++"
    object_types = {  # noqa: RUF012
        "file": ObjType("header", "file"),
        **{kind: ObjType(kind, "symbol") for kind in _KINDS.split()},
    }
    roles = {kind: HeaderRole(kind) for kind in ("symbol", "file")}  # noqa: RUF012
    directives = {"comment": CommentDirective, "absent": AbsentFile}  # noqa: RUF012

    def get_objects(self) -> Iterator[tuple[str, str, str, str, str, int]]:
        if reference := reference_of(self.env):
            for name, kind, (page, anchor), priority, *_ in reference.manifest.inventory:
                yield name, name, kind, docname_of(self.env, page), anchor, priority

    def resolve_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        typ: str,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> nodes.reference | None:
        return link(builder, (typ, target), fromdocname, contnode)

    def resolve_any_xref(
        self,
        env: BuildEnvironment,
        fromdocname: str,
        builder: Builder,
        target: str,
        node: pending_xref,
        contnode: nodes.Element,
    ) -> list[tuple[str, nodes.reference]]:
        """Resolve a Markdown link. The ``any`` role comes to us only if no domain has the name."""
        is_link = node["reftype"] == "myst" and "header_question" in node
        found = link(builder, node["header_question"], fromdocname, contnode) if is_link else None
        return [(f"{self.name}:symbol", found)] if found else []

    def merge_domaindata(self, docnames: Any, otherdata: Any) -> None:
        pass


def _leave_as_code(
    app: Sphinx, env: BuildEnvironment, node: pending_xref, code: nodes.Element
) -> nodes.Element | None:
    """Show an unresolved name as plain code. It has already been reported, with its reason."""
    return code if node.get("refdomain") == domain_name(env, "header") else None


def setup(app: Sphinx) -> None:
    register_domain(app, HeaderDomain)
    register(app, "symbol", SymbolDirective)
    register_role(app, "symbol", HeaderRole("symbol"))
    register_role(app, "header-file", HeaderRole("file"))
    # This must run after intersphinx.
    app.connect("missing-reference", _leave_as_code, priority=900)
