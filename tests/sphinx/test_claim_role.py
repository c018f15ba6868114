"""The claim role on a page. The records are made up."""

import pytest
from bs4 import BeautifulSoup
from support.pages import page, run
from support.records import bench, record, save

CONF = 'tiledoc_execute = "never"'
PROSE = """\
The first line has no claim. Ours :claim:`is no
slower <copy.ratio[a<b>] > 0.5>`, and it :claim:`is
faster <copy.ratio[a<b>] > 1.2>`.
"""


def timed(seconds, **device):
    return record(bench("a<b>", seconds, baseline="peer"), bench("peer", 1.5e-3), **device)


def prose(built, name="index"):
    paragraph = BeautifulSoup(built.html(name), "html.parser").select_one("section > p")
    return " ".join(paragraph.text.split()), [each["title"] for each in paragraph.select("[title]")]


def test_words_follow_the_records_of_another_page(project):
    more = "---\norphan: true\n---\n# More\n\nIt {claim}`wins\n<copy.ratio[a<b>] > 1.2>`.\n"
    files = {"index.rst": page(PROSE), "runs.rst": page(run("copy", "print(1)")), "more.md": more}
    save(project.write(files, CONF), timed(1e-3, gpu='"<H100>'))
    built = project.build()
    text, evidence = prose(built)
    assert (built.warnings, text[29:]) == ([], "Ours is no slower, and it is faster.")
    assert evidence[1] == 'copy.ratio[a<b>] > 1.2\nHolds on "<H100> (warm L2):\n✓ 1.50× > 1.2'
    assert prose(built, "more") == ("It wins.", evidence[1:])
    assert "claims.js" in built.html("index") and "claims.js" not in built.html("runs")

    save(project, timed(2e-3))
    for _ in range(2):
        built = project.build()
        assert built.warnings[0] == (
            f"index.rst:{project.line_of('index.rst', '> 0.5')}: WARNING: "
            'the claim "is faster" is false on H100: it needs copy.ratio[a<b>] > 1.2, '
            "but the two sides are 0.75× and 1.2 [tiledoc.claim]"
        )
        assert [each.split(": ")[0] for each in built.warnings[1:]] == ["more.md:6"]
        assert prose(built)[0].endswith("is no slower, and it is faster [false].")
    assert "faster\n**[false]**" in (project.build("text").out / "index.txt").read_text()
    latex = next(project.build("latex").out.glob("*.tex")).read_text()
    assert "is faster" in latex and "{[}false{]}" in latex and "<span" not in latex

    save(project, timed(1e-3, gpu="A100", arch="sm_80"))
    assert prose(project.build(), "more")[0] == "It wins [holds only on A100]."

    project.edit("runs.rst", "print(1)", "print(2)")
    built = project.build()
    assert prose(built, "more")[0] == "It wins [not measured]."
    assert [warning.split(":")[0] for warning in built.warnings] == ["runs.rst"]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_mistakes_warn_at_their_line(project, ending):
    text = page(
        "One line, and then\n:claim:`no condition` and\n:claim:`wrong <copy.time[x] < 1 ms>` in\n"
        ":claim:`\\<2 ms <copy.time[peer] < 2 ms>`.\n\n",
        run("copy", "print(1)"),
        "It :claim:`wins <copy.error < 1>`\n" + "-" * 40 + "\n",
    )
    save(project.write({"index.rst": text.replace("\n", ending).encode()}, CONF), timed(1e-3))
    built = project.build()
    expected = {"wins": "a heading cannot", "no cond": "expected words", "wrong": 'no bench "x"'}
    for warning, (words, message) in zip(built.warnings, expected.items(), strict=True):
        assert warning.startswith(f"index.rst:{project.line_of('index.rst', words)}: ")
        assert message in warning
    assert prose(built)[0].endswith(
        "no condition [not measured] and wrong [not measured] in <2 ms."
    )
