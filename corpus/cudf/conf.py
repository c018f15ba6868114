"""cuDF's public headers, unedited, from the pinned libcudf wheel."""

from importlib.metadata import distribution

INCLUDE = distribution("libcudf-cu13").locate_file("libcudf/include")

project = "cuDF"
html_title = "cuDF's public headers"
html_theme = "furo"
extensions = ["tiledoc"]
nitpicky = True

tiledoc_headers = [str(INCLUDE / "cudf"), str(INCLUDE / "nvtext")]
tiledoc_include_roots = [str(INCLUDE)]
tiledoc_header_exclude_files = ["*/detail/*"]
tiledoc_header_exclude_symbols = ["detail"]
tiledoc_header_private_members = False

# Only for the comparison with Doxygen, which has to be told what tiledoc learns from the headers.
DOXYGEN_MACROS = "CUDF_EXPORT= CUDF_HIDDEN= CUDF_HOST_DEVICE= CUDF_KERNEL="
