"""Turns the links in the reference's HTML into addresses, which only the builder knows."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tiledoc.sphinx.headers.configuration import docname_of
from tiledoc.sphinx.instructions import instruction_url

if TYPE_CHECKING:
    from sphinx.application import Sphinx

    from tiledoc.headers.sections import Target


def with_addresses(app: Sphinx, docname: str, html: str) -> str:
    """Fill in the links of some HTML. A page name that starts with a slash is the site's own."""
    from tiledoc.headers.sections import INSTRUCTIONS, fill_links

    pages: dict[str, str] = {}

    def address(target: Target) -> str | None:
        page, anchor = target
        if page == INSTRUCTIONS:
            return instruction_url(app, docname, anchor)
        if page not in pages:
            other = page[1:] if page.startswith("/") else docname_of(app.env, page)
            pages[page] = app.builder.get_relative_uri(docname, other)
        if app.builder.name == "singlehtml" and not page.startswith(("file", "topic", "/")):
            return None  # Only what a toctree lists is in that page.
        return f"{pages[page].partition('#')[0]}#{anchor}" if anchor else pages[page] or "#"

    return fill_links(html, address)
