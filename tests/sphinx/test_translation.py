"""A site translates tiledoc's labels as it does its own pages."""

from babel.messages.pofile import read_po, write_po
from bs4 import BeautifulSoup
from support.pages import page, run

GERMAN = {
    "Not run yet": "Noch nicht ausgeführt",
    "Result of run %(name)s": 'Ergebnis von "%(name)s" <neu>',
    "Download %(name)s": "%(datei)s herunterladen",
}


def test_the_gettext_builders_template_translates_a_page(project, monkeypatch):
    # Sphinx would keep its German for every later build in this process.
    monkeypatch.setattr("sphinx.locale.translators", {})
    conf = 'suppress_warnings = ["tiledoc.missing"]\ntiledoc_execute = "never"'
    project.write({"index.rst": page(run("sum"))}, conf)
    with (project.build("gettext").out / "tiledoc-labels.pot").open("rb") as file:
        catalog = read_po(file)
    assert catalog["%(count)s check"].pluralizable
    for label, text in GERMAN.items():
        catalog[label].string = text
    assert "Not run yet" in project.build(language="de", fresh=True).html("index")

    name = "locales/de/LC_MESSAGES/tiledoc-labels.po"
    project.write({name: ""})
    with (project.path / name).open("wb") as file:
        write_po(file, catalog)
    built = project.build(language="de")
    html = BeautifulSoup(built.html("index"), "html.parser")
    assert html.select_one(".tiledoc-badge").text == "Noch nicht ausgeführt"
    assert html.select_one(".tiledoc-panel")["aria-label"] == 'Ergebnis von "sum" <neu>'
    assert html.select_one(".tiledoc-download a").text == "Download sum-example.py"
    [warning] = built.warnings
    assert warning.startswith(f"{name}:{project.line_of(name, 'Download %(name)s')}: ")

    project.edit(name, "Noch nicht", "Nie")
    assert "Nie ausgeführt" in project.build(language="de").html("index")
    text = project.build("text", language="de").out / "index.txt"
    assert "Nie ausgeführt" in text.read_text("utf-8")
    assert "Not run yet" in project.build().html("index")
