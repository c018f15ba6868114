"""A template that a site copied from an earlier release still works as an override."""

import shutil

import pytest
from support.figures import draw_recorded, problems
from support.project import REPOSITORY

RELEASED = REPOSITORY / "tests/released/templates"
#: For each kind, a spec of the site, and what to use to make the figure answer.
FIGURES = {
    "dataflow": ("tiled_matmul", "#toggle", "#source span"),
    "layout": ("layout_ldmatrix_x4", ".tile table", "#readout b"),
    "banks": ("banks_transpose", "[role=application]", "#readout b"),
    "timeline": ("timeline_buffering", "[role=application]", "#readout b"),
    "chart": ("gemm_roofline", "[role=application]", "#readout b"),
}


@pytest.mark.parametrize("kind", FIGURES)
def test_each_template_works_alone_and_with_all_the_others(kind, browser, tmp_path):
    name, control, answer = FIGURES[kind]
    used = [path for path in RELEASED.iterdir() if path.stem == kind or path.stem not in FIGURES]
    page, errors, seen = browser.new_page(), [], {draw_recorded(name).html}
    page.on("pageerror", lambda error: errors.append(str(error)))
    for number, files in enumerate([*([path] for path in used), used]):
        folder = tmp_path / str(number)
        folder.mkdir()
        for path in files:
            shutil.copy(path, folder)
        figure = draw_recorded(name, overrides=[folder])
        assert figure.html, (files, problems(figure))
        if figure.html not in seen:
            seen.add(figure.html)
            (folder / "figure.html").write_text(figure.html, "utf-8")
            page.goto((folder / "figure.html").as_uri())
            page.locator(control).first.press("Enter" if kind == "dataflow" else "ArrowRight")
            assert (errors, page.locator(answer).count() > 0) == ([], True), files
    page.close()
    assert len(seen) > 2
