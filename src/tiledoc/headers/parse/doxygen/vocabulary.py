"""Doxygen's commands, sorted by how each is read."""

from __future__ import annotations

import re

#: These commands open a labelled paragraph that follows the parameters.
REMARKS = {
    **dict.fromkeys(("return", "returns", "result", "retval"), "Returns"),
    **dict.fromkeys(("see", "sa"), "See also"),
    **dict.fromkeys(("throw", "throws", "exception"), "Throws"),
    **dict.fromkeys(("author", "authors"), "Author"),
    **{word: word.title() for word in "since date version copyright invariant test".split()},
    "pre": "Precondition",
    "post": "Postcondition",
}
#: These commands open a labelled paragraph that stays where it was written.
ASIDES = {
    **dict.fromkeys(("note", "remark", "remarks"), "Note"),
    **dict.fromkeys(("warning", "attention"), "Warning"),
    **{word: word.title() for word in ("deprecated", "bug", "important", "example")},
    "todo": "To do",
}
#: The first word after these commands is a value or a type.
KEYED = ("retval", "throw", "throws", "exception")
HEADINGS = "section subsection subsubsection paragraph subparagraph subsubparagraph".split()
#: The first word after these commands names another declaration.
RELATIONS = {
    **dict.fromkeys(("relates", "related", "relatesalso", "relatedalso"), "Related to"),
    "memberof": "Member of",
    "extends": "Extends",
    "implements": "Implements",
}
PARAGRAPHS = (
    *REMARKS,
    *ASIDES,
    *HEADINGS,
    *RELATIONS,
    *"brief short details param tparam par xrefitem overload".split(),
)
#: These commands control Doxygen's own pages, and hold no text for a reader.
SWITCHES = """callgraph hidecallgraph callergraph hidecallergraph showrefby hiderefby showrefs
hiderefs showinlinesource hideinlinesource includegraph hideincludegraph includedbygraph
hideincludedbygraph directorygraph hidedirectorygraph collaborationgraph hidecollaborationgraph
inheritancegraph hideinheritancegraph groupgraph hidegroupgraph showenumvalues hideenumvalues
showinitializer hideinitializer nosubgrouping tableofcontents static pure public protected private
publicsection protectedsection privatesection htmlonly endhtmlonly secreflist endsecreflist
inheritdoc""".split()
#: These do too, and their argument takes the rest of the line.
LINE_SWITCHES = ("headerfile", "addindex", "noop")
#: Each of these commands styles the next word with the given tag.
STYLES = {"a": "em", "e": "em", "em": "em", "b": "strong", "c": "code", "p": "code"}
INLINE = (*STYLES, *"n ref subpage refitem link endlink cite emoji li arg".split())
#: Every command that may still be in a comment once its subject and its hidden parts are gone.
COMMANDS = (
    *PARAGRAPHS,
    *SWITCHES,
    *LINE_SWITCHES,
    *INLINE,
    *"ingroup anchor parblock endparblock copydoc copybrief copydetails image".split(),
    *"include includelineno verbinclude snippet snippetlineno".split(),
)

#: The XML commands that Doxygen takes from C#, with the commands that they stand for.
_XML = [
    (re.compile(pattern), command)
    for pattern, command in (
        (r"<summary>(?![^<]*</summary>[\s\S]*</details>)\s*", r"\\brief "),
        (r"</summary>(?![\s\S]*</details>)|</?para>", "\n\n"),
        (r"<param\s+name=\"([^\"]*)\"\s*>\s*", r"\n\\param \1 "),
        (r"<typeparam\s+name=\"([^\"]*)\"\s*>\s*", r"\n\\tparam \1 "),
        (r"<exception\s+cref=\"([^\"]*)\"\s*>\s*", r"\n\\throws \1 "),
        (r"<seealso\s+cref=\"([^\"]*)\"\s*/>", r"\n\\see \1\n\n"),
        (r"<see\s+cref=\"([^\"]*)\"\s*/>", r"\\ref \1"),
        (r"<see\s+cref=\"([^\"]*)\"\s*>([^<]*)</see>", r"\\link \1 \2\\endlink"),
        (r"<(?:type)?paramref\s+name=\"([^\"]*)\"\s*/>", r"<tt>\1</tt>"),
        (r"<(returns|remarks|example)>\s*(?=[\s\S]*</\1>)", r"\n\\\1 "),
        (r"<value>(?=[^<]*</value>)|<inheritdoc\s*/>", "\n\n"),
        (r"</(?:param|typeparam|exception|returns|remarks|example|value)>", "\n\n"),
    )
]


def without_xml(text: str) -> str:
    if "</" in text or "/>" in text:
        for pattern, command in _XML:
            text = pattern.sub(command, text)
    return text
