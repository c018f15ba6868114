import re

import pytest
from support.listings import PAGE, TIRX, listed_lines, listed_markup, listings_project


@pytest.fixture(scope="module")
def listings(tmp_path_factory):
    project = listings_project(tmp_path_factory.mktemp("listings"), TIRX)
    built = project.build()
    assert built.warnings == []
    return project, built


def markup(built, name):
    return listed_markup(built.out / f"_listings/guide/page/{name}.js")


def lines(built, name):
    return listed_lines(built.out / f"_listings/guide/page/{name}.js")


@pytest.mark.parametrize(
    ("name", "text", "origins"),
    [
        ("from-cuda.ptx", "bar.sync", "8"),
        ("from-cuda.ptx", "mul.f32", "3 9"),
        ("from-cuda.ptx", "sqrt.rz", "10"),
        ("from-cuda.sass", "BAR.SYNC", "8"),
        ("from-cuda.sass", ", 2.5", "3 9"),
        ("from-cuda.sass", "STG", "10"),
        ("from-ptx.sass", "LDG", "8"),
        ("from-ptx.sass", "STG", "9 10"),
        ("from-tirx.cuda", "] * ", "6 7"),
        ("from-tirx.ptx", "bar.sync", "5"),
        ("from-tirx.sass", "STG", "6 7"),
    ],
)
def test_generated_lines_lead_back_to_the_kernel(listings, name, text, origins):
    assert {found for line, found in lines(listings[1], name) if text in line} == {origins}


def test_listings_hold_no_bookkeeping_and_no_paths(listings):
    project, built = listings
    paths = list((built.out / "_listings/guide/page").iterdir())
    assert len(paths) == 6
    for path in paths:
        text = "\n".join(line for line, _ in lines(built, path.stem))
        assert not re.search(r"\.loc\b|\.file|\.section|## File|NOP;\Z", text)
        assert str(project.path) not in text


def test_a_page_holds_resources_and_buttons_but_no_listing(listings):
    page = listings[1].html("guide/page")
    assert re.findall(r'data-listing="(\w+)"', page) == "ptx sass sass cuda ptx sass".split()
    assert re.search(r"\d+ registers</span>\s*<span>128 B static shared memory</span>", page)
    assert "no spills" in page and "STG" not in page
    assert "listings.js" in page and "listings.js" not in listings[1].html("index")


def test_mnemonics_link_to_their_entries(listings):
    link = 'href="#ptx-ld.global"><span class="k">ld.global.'
    assert link in markup(listings[1], "from-cuda.ptx")
    assert link in listings[1].html("guide/page")


@pytest.mark.parametrize(
    ("builder", "page"), [("dirhtml", "guide/page/index.html"), ("singlehtml", "index.html")]
)
def test_other_html_builders_find_their_listings(listings, builder, page):
    path = listings[0].build(builder).out / page
    addresses = re.findall(r'data-src="([^"?]+)', path.read_text("utf-8"))
    assert len(addresses) == 6 and all((path.parent / each).is_file() for each in addresses)


def test_text_holds_the_listings_themselves(listings):
    text = (listings[0].build("text").out / "guide/page.txt").read_text("utf-8")
    assert "mix for sm_80: " in text and "bar.sync" in text and "STG" in text


def test_a_listing_follows_its_headers(listings):
    project, built = listings
    before = re.search(r'data-src="[^"]+', built.html("guide/page"))[0]
    project.edit("kernels/root.cuh", "__fsqrt_rz", "__fsqrt_ru")
    built = project.build()
    assert "sqrt.rp" in markup(built, "from-cuda.ptx")
    assert before not in built.html("guide/page")
    project.edit("kernels/root.cuh", "__fsqrt_ru", "__fsqrt_rz")
    project.build()


def test_spills_and_compile_errors_are_stated(project):
    page = """
        .. kernel:: cuda
           :show: ptx
           :options: -maxrregcount=24

           __global__ void crowded(volatile float* x) {
             float v[48];
             for (int i = 0; i < 48; ++i) v[i] = x[i];
             for (int i = 0; i < 48; ++i) x[i] = v[47 - i];
           }

        .. kernel:: cuda
           :show: ptx
           :expect: compile-error

           __global__ void broken() { nothing(); }
    """
    html = project.write({"index.rst": page}).build().html("index")
    assert re.search(r"spills: [1-9]\d* B stored, [1-9]\d* B loaded", html)
    assert "this kernel does not compile" in html


def test_without_a_compiler_a_note_stands_for_the_listings(project, remove_compilers):
    remove_compilers()
    built = project.write({"index.rst": PAGE}).build()
    assert built.warnings == []
    assert built.html("index").count("built without a compiler for") == 2
    assert "data-listing" not in built.html("index")
