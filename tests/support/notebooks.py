import json
import textwrap

from bs4 import BeautifulSoup

CONF = """
tiledoc_examples = {"guide": "../demos"}
tiledoc_example_options = {"*": {"device": "cpu"}}
"""
INDEX = {"index.rst": "Site\n====\n\n.. toctree::\n\n   guide/index\n"}


def code(source, *tags, **more):
    lines = textwrap.dedent(source).strip("\n").splitlines(True)
    return {"cell_type": "code", "metadata": {"tags": list(tags)}, "source": lines, **more}


def markdown(source, **more):
    return code(source, **more) | {"cell_type": "markdown"}


def notebook(*cells, indent=1):
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}, indent=indent).encode()


def soup(built, page):
    return BeautifulSoup(built.html(page), "html.parser")


def produced(built, page):
    """For each cell of a page, the text of each thing under it. A picture gives its alt."""
    return [
        [
            " ".join(part.img["alt"].split() if part.img else part.get_text(" ").split())
            for part in cell.select(".tiledoc-produced > *")
        ]
        for cell in soup(built, page).select(".tiledoc-cell")
    ]
