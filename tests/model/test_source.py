"""Blanks and tabs mean nothing in code, but they are part of a string."""

import pytest
from support.pages import kernel, page, run

from tiledoc.model.source import Source

TABLE = 'TABLE = """a  \n\tb\t\n  \nc"""\n'
VALUE = "a  \n\tb\t\n  \nc"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_string_reaches_a_run_as_it_was_written(project, newline):
    check = f"assert TABLE == {VALUE!r}"
    runs = [
        run("module", f"from table import TABLE\n{check}", device="cpu"),
        run("of-kernel", check, "k", device="cpu"),
        run("of-file", "", file="whole.py", device="cpu"),
    ]
    files = {"table.py": TABLE, "whole.py": TABLE + check}
    files["demos/script.py"] = f'"""\nT\n=\n"""\n{TABLE}{check}\n'
    saved = {name: text.replace("\n", newline).encode() for name, text in files.items()}
    conf = 'tiledoc_examples = {"g": "demos"}\ntiledoc_example_options = {"*": {"device": "cpu"}}'
    index = page(kernel("k", "", "python", file="table.py"), *runs)
    built = project.write({"index.rst": index, **saved}, conf).build()
    assert [*built.states(), *built.states("g/script")] == ["passed"] * 4, built.errors
    project.write({"table.py": TABLE.replace("a  ", "a ").encode()})
    assert project.build(tiledoc_execute="never").states() == ["stale", "stale", "passed"]


def test_only_strings_keep_their_blanks():
    text = 'def f():  \n\t"""Doc.  \n\n\tMore."""\n\t# """  \n\treturn 1  \n'
    clean = 'def f():\n        """Doc.\n\n        More."""\n        # """\n        return 1'
    assert Source.clean(text, "a.py").canonical == clean
    raw = 'auto s = R"x(a  \n\t)" b)x";'
    assert Source.clean(f"{raw}  \n", "a.cu").canonical == raw
