"""A comment's Markdown as HTML, with the names in it linked."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup

from tiledoc.headers.parse.lexing import NAME
from tiledoc.headers.render.markup import Tips, highlight
from tiledoc.headers.resolve.lookup import Place, choose
from tiledoc.headers.sections import Target
from tiledoc.headers.symbols import BOUND

_PATH = rf"(?:::)?{NAME}(?:::{NAME})*"
_WORD = r"[^\s`]*[^\s`.,;:!?)]\)?(?<![^(]\))|[^\s`]*[^\s`.,;:!?)]"
#: Doxygen's inline commands, and code that Markdown would take for emphasis.
_INLINE = re.compile(
    rf"""(?P<kept>^(?P<fence>~~~+|```+)[\s\S]*?^(?P=fence)|(?P<ticks>`+)[^`]+(?P=ticks))
    | (?<![\w\\@])[\\@](?:ref|copydoc|copybrief)\s+
      (?P<ref>[\w:/.#-]*\w(?:\(\))?)(?:\s+"(?P<title>[^"\n]*)")?
    | (?<![\w\\@])[\\@](?P<style>[pcaeb]|em)\s+(?P<word>{_WORD})
    | <(?P<tag>tt|code|b|i|em|strong)>(?P<tagged>[^<\n]+)</(?P=tag)>
    | [\\@]f[$\[](?P<formula>[^`]+?)[\\@]f[$\]]
    | (?P<item>^[ \t]*[\\@](?:li|arg)\b)
    | (?<![\w/])(?P<dunder>__\w+(?:\(\))?)
    | (?<=[\w)])(?P<times>\*)(?=[\w(])""",
    re.VERBOSE | re.MULTILINE,
)
_STYLES = {"p": "`", "c": "`", "tt": "`", "code": "`", "b": "**", "strong": "**"}
_MENTION = re.compile(rf"\b{NAME}(?:(?:::{NAME})+(?:\(\))?|\(\))")
_SEE = re.compile(rf"(?:^|(?<=,)|(?<=, ))(?:{_PATH}(?:\(\))?|[\w/]+\.\w+)(?=,|\.?$)", re.MULTILINE)
_REFERENCE = "tiledoc-ref:"
_CPP = ("", "c", "cc", "cpp", "c++", "cu", "cuh", "cuda", "h", "hpp")


def _to_markdown(match: re.Match[str]) -> str:
    if name := match["ref"]:
        return f"[{match['title'] or f'`{name}`'}]({_REFERENCE}{name})"
    if word := match["word"] or match["tagged"]:
        mark = _STYLES.get(match["style"] or match["tag"], "*")
        return f"{mark}{word.strip()}{mark}"
    if code := match["formula"] or match["dunder"]:
        return f"`{code.strip()}`"
    return "-" if match["item"] else "\\*" if match["times"] else match[0]


@cache
def _markdown() -> MarkdownIt:
    """HTML is off, so that ``Array<T>`` stays as it was typed. Images would not be found."""
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


@lru_cache(maxsize=4096)
def _parse(text: str) -> list[Token]:
    return _markdown().parse(_INLINE.sub(_to_markdown, text))


class Prose:
    def __init__(self, tips: Tips) -> None:
        self.tips, self.library = tips, tips.library

    def block(self, text: str, place: Place) -> Markup:
        return Markup("".join(self._block(token, place) for token in _parse(text)))

    def inline(self, text: str, place: Place) -> Markup:
        """Without the ``<p>``, if it is one paragraph."""
        tokens = _parse(text)
        is_paragraph = len(tokens) == 3 and tokens[0].type == "paragraph_open"
        return Markup(self._block(tokens[1], place)) if is_paragraph else self.block(text, place)

    def see(self, text: str, place: Place) -> Markup:
        """After ``\\see``, a bare name is a reference."""
        return self.inline(_SEE.sub(r"\\ref \g<0>", text), place)

    def _block(self, token: Token, place: Place) -> str:
        if token.type == "inline":
            return self._inline(token.children or (), place)
        if token.type in ("fence", "code_block"):
            is_cpp = token.type == "fence" and token.info.strip(" {.}").lower() in _CPP
            code = highlight(token.content, self.library) if is_cpp else escape(token.content)
            return f'<div class="highlight notranslate"><pre>{code}</pre></div>'
        if token.type.startswith("heading"):
            return '<p class="tdh-label">' if token.nesting > 0 else "</p>"
        if token.type == "table_open":
            return '<table class="docutils">'
        return _render(token)

    def _inline(self, tokens: Sequence[Token], place: Place) -> str:
        parts = []
        closing = None  # Within a link, what ends it.
        for token in tokens:
            address = str(token.attrs.get("href", ""))
            if token.type == "link_open":
                name = address.removeprefix(_REFERENCE)
                tag = _render(token) if name == address else self._opening(name, place, True)
                topic = self.library.topics.get(name)
                parts.append(tag)
                closing = "</a>" if tag else ""
            elif token.type == "link_close":
                parts.append(closing or "")
                closing = None
            elif token.type == "code_inline":
                code = f'<code class="docutils literal notranslate">{escape(token.content)}</code>'
                if closing is None:
                    code = self._linked(token.content, code, place)
                elif topic and topic.name == token.content:
                    code = escape(topic.title)
                parts.append(code)
            elif token.type == "text" and closing is None:
                text = escape(token.content, quote=False)
                parts.append(_MENTION.sub(lambda name: self._linked(name[0], name[0], place), text))
            else:
                parts.append(_render(token))
        return "".join(parts)

    def _linked(self, name: str, html: str, place: Place) -> str:
        tag = self._opening(name, place, False)
        return f"{tag}{html}</a>" if tag else html

    def _opening(self, name: str, place: Place, explicit: bool) -> str:
        """The tag that leads to a name, or nothing. An explicit reference is sought further."""
        library, index = self.library, self.library.index
        if explicit and name in library.topics:
            return f"<a{Target(f'topic/{name}').href}>"
        if "." in name:
            files = [file for file in library.headers if f"/{file}".endswith(f"/{name}")]
            return f"<a{library.file_target(files[0]).href}>" if len(files) == 1 else ""
        path = tuple(name.replace("#", "::").removesuffix("()").split("::"))
        found = index.path(path, place) or index.defined.get(name.removesuffix("()"), [])
        if explicit and not found:
            index.asked.add(path[-1])
            ending = "::".join(("", *filter(None, path)))
            known = library.by_name.get(path[-1], ())
            found = [s for s in known if f"::{s.qualified}".endswith(ending)]
        symbol = choose(found, place.file)
        if not symbol and len({s.qualified for s in found}) == 1:
            symbol = found[0]  # Prose names all the overloads, or all the #if branches.
        return self.tips.opening(symbol) if symbol and symbol.kind not in BOUND else ""


def _render(token: Token) -> str:
    markdown = _markdown()
    return str(markdown.renderer.render([token], markdown.options, {}))
