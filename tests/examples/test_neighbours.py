"""The pictures, files and headings that an example refers to."""

import base64
from urllib.parse import unquote

from support.notebooks import CONF, INDEX, markdown, notebook, soup

PICTURE = base64.b64decode("R0lGODlhAQABAAAAACw=")


def test_a_page_follows_the_pictures_and_files_that_it_shows(project):
    script = '"""\nTitle\n=====\n\n.. image:: p.gif\n.. literalinclude:: t.txt\n"""'
    project.write({**INDEX, "../demos/a.py": script, "../demos/t.txt": "before"}, CONF)
    for _ in range(2):
        assert "image file not readable" in project.build().errors
    for name, end in [("../demos/p.gif", b"1"), ("../demos/p.gif", b"2"), ("guide/p.gif", b"3")]:
        built = project.write({name: PICTURE + end}).build()
        shown = built.out / "guide" / soup(built, "guide/a").select_one(".body img")["src"]
        assert (built.warnings, shown.read_bytes()) == ([], PICTURE + end)
    assert "afterwards" in project.write({"../demos/t.txt": "afterwards"}).build().html("guide/a")


def test_a_notebook_links_to_its_headings_and_to_files_beside_it(project):
    book = notebook(markdown("# A\n[Down](#Größe-2) [Data](my%20data.csv)"), markdown("## Größe 2"))
    files = {**INDEX, "../demos/a.ipynb": book, "../demos/my data.csv": "1,2"}
    built = project.write(files, CONF).build()
    page = soup(built, "guide/a")
    down, data = (page.find(string=text).find_parent("a")["href"] for text in ("Down", "Data"))
    assert built.warnings == [] and page.select_one(f"{down} > h2").text.startswith("Größe 2")
    assert (built.out / "guide" / unquote(data)).read_text() == "1,2"
