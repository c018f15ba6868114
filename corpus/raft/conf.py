"""RAFT's public headers, unedited, from the pinned libraft wheel."""

from importlib.metadata import distribution

INCLUDE = distribution("libraft-cu13").locate_file("libraft/include")

project = "RAFT"
html_title = "RAFT's public headers"
html_theme = "furo"
extensions = ["tiledoc"]
nitpicky = True

tiledoc_headers = [str(INCLUDE / "raft")]
tiledoc_include_roots = [str(INCLUDE)]
tiledoc_header_exclude_files = ["*/detail/*"]
tiledoc_header_exclude_symbols = ["detail"]
tiledoc_header_private_members = False

# Only for the comparison with Doxygen, which has to be told what tiledoc learns from the headers.
DOXYGEN_MACROS = (
    "RAFT_EXPORT= RAFT_KERNEL=void RAFT_INLINE_FUNCTION= RAFT_DEVICE_INLINE_FUNCTION= "
    "DI= HDI= HD= _RAFT_HOST_DEVICE= _RAFT_DEVICE= _RAFT_HOST= __forceinline__="
)
