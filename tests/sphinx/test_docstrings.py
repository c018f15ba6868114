"""Examples in docstrings, which autodoc may show under several names."""

import sys

import pytest
from bs4 import BeautifulSoup
from support import pages

CONF = """
import pathlib, sys
sys.path.insert(0, str(pathlib.Path(__file__).parent))
extensions.append("sphinx.ext.autodoc")
"""
BASE = '''
class Layer:
    "A layer."

    def fill(self):
        """Fills.

        .. kernel:: python
           :name: fill

           VALUE = 1

        .. kernel-run:: fill
           :device: cpu

           check(VALUE, 1)

        .. diagram::
           :name: lanes

           kind: banks
           title: Lanes
           shape: [32, 32]
           element_bytes: 4
           layouts: [none]
           accesses: [row]
        """
'''
HEIR = """
from doc_base import Layer

class Fast(Layer):
    "A faster layer."

    def fill(self):
        pass
"""
PAGE = pages.page(*(f".. automodule:: doc_{name}\n   :members:\n\n" for name in ("base", "heir")))


@pytest.fixture
def build(project):
    def with_heir(text):
        files = {"index.rst": PAGE, "doc_base.py": BASE, "doc_heir.py": text}
        return project.write(files, CONF).build()

    yield with_heir
    for name in ("doc_base", "doc_heir"):
        sys.modules.pop(name, None)


def test_inherited_example_is_one_example(build):
    built = build(HEIR)
    assert built.warnings == []
    assert built.states() == ["passed", "passed"] and built.executed == ["fill"]
    page = BeautifulSoup(built.html("index"), "html.parser")
    assert len(page.select("iframe")) == 2
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids)) and {"kernel-fill", "run-fill"} <= set(ids)


def test_different_examples_cannot_share_a_name(build):
    built = build(BASE.replace("check(VALUE, 1)", "check(VALUE, 2)").replace("[row]", "[column]"))
    assert built.states() == ["failed", "failed"]
    assert 'the run name "fill" is taken' in built.errors
    assert 'the diagram name "lanes" is taken' in built.errors
