"""Three kernels that are used in place, in the liger-kernel wheel (BSD-2-Clause)."""

project = "Kernels of a package"
extensions = ["tiledoc"]
html_theme = "furo"

# A record keeps the code that ran, which is Liger's here, so none is committed. With no GPU, the
# page says that they have not been run.
tiledoc_records = "../../_build/corpus/liger-records"
suppress_warnings = ["tiledoc.missing"]
