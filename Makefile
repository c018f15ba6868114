# Each target creates .venv and installs what it needs, at the versions in constraints/.
# With PYTHON=... it uses that interpreter instead, and installs nothing; TSC=... then names
# the TypeScript compiler.

SPHINXOPTS ?=
CHECKOPTS ?=
PYTESTOPTS ?=
BENCHOPTS ?=
# The interpreter that .venv is made from: 3.11 or later.
SYSTEM_PYTHON ?= python3
TYPESCRIPT := typescript@7.1.2

ifdef PYTHON
needs =
TSC ?= tsc
export PYTHONPATH := $(CURDIR)/src$(if $(PYTHONPATH),:$(PYTHONPATH))
else
PYTHON := .venv/bin/python
TSC := .venv/node/node_modules/.bin/tsc
needs = $(addprefix .venv/installed-,$1)
endif

# Without a bytecode cache, every Python that the tests start would compile Sphinx again.
unexport PYTHONDONTWRITEBYTECODE

SOURCE := docs -c .
SPHINX_FLAGS := -W -n -d _build/doctrees $(SPHINXOPTS)

.PHONY: html test lint pytest check serve bench corpus venv languages clean help
.NOTPARALLEL:

html: $(call needs,site) ## Build the site into _build/html; any warning fails it
	$(PYTHON) -m sphinx -b html $(SPHINX_FLAGS) $(SOURCE) _build/html

test: lint pytest ## Lint, build the site, and run every test that this machine can

lint: $(call needs,test typescript) ## Ruff, mypy, the import contracts, and the types of our JavaScript
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(PYTHON) -c 'from importlinter.cli import lint_imports_command as main; main()'
	$(TSC) -p .

# Tests wait on browsers and downloads, so there are more workers than cores. The files keep their
# order, in which the slow ones come first.
pytest: html $(call needs,test chromium) ## The tests alone; PYTESTOPTS="-m gpu" picks some
	$(PYTHON) -m pytest -n 4 --dist loadfile --no-loadscope-reorder $(PYTESTOPTS)

check: $(call needs,languages) ## Execute every run again on this machine's GPU
	$(PYTHON) -m tiledoc check $(SOURCE) $(CHECKOPTS)

serve: $(call needs,serve) ## Preview the site, rebuilding it as pages, kernels and diagrams change
	$(PYTHON) -m sphinx_autobuild -n -d _build/doctrees $(SPHINXOPTS) $(SOURCE) _build/html \
		$(addprefix --watch ,$(wildcard kernels diagrams _templates)) --re-ignore __pycache__

bench: $(call needs,bench) ## Time builds against static Sphinx, sphinx-gallery, myst-nb and Doxygen
	$(PYTHON) benchmarks/builds.py $(BENCHOPTS)
	$(PYTHON) benchmarks/headers.py
	$(PYTHON) benchmarks/gallery.py

corpus: $(call needs,test rapids corpus bench) ## Build pages around other people's unedited files, and try every install
	set -e; for project in $(notdir $(wildcard corpus/*)); do \
		$(PYTHON) -m sphinx -W $(SPHINXOPTS) corpus/$$project _build/corpus/$$project; done
	$(PYTHON) benchmarks/headers_doxygen.py corpus/cudf corpus/raft
	$(PYTHON) -m pytest -m corpus

venv: $(call needs,site) ## Only set up .venv, for running .venv/bin/tiledoc yourself

languages: $(call needs,languages) ## Add PyTorch, Triton, CuTe DSL and cuTile, to execute their runs

clean: ## Remove what was built and cached; records and .venv stay
	rm -rf _build dist .mypy_cache .pytest_cache .ruff_cache .import_linter_cache

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1	/p' Makefile | expand -t 8

# NVIDIA's compilers are installed on Linux, and CuPy where there is a driver: CUDA 13 needs 580.
DRIVER := $(shell nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null \
	| sed -n '1s/^\([0-9][0-9]*\)\..*/\1/p')
CUDA ?= $(if $(DRIVER),$(shell [ $(DRIVER) -ge 580 ] && echo 13 || echo 12),13)
COMPILER := $(if $(DRIVER),gpu,compile)$(if $(filter 12,$(CUDA)),-cu12)
COMMA := ,
EXTRAS ?= headers$(shell [ "$$(uname)" = Linux ] && echo ,tirx,$(COMPILER)$(if $(filter 13,$(CUDA)),$(COMMA)nvcc))

PINS := constraints/common.txt constraints/cuda$(CUDA).txt
INSTALL := .venv/bin/uv pip install --quiet --python $(PYTHON) $(addprefix -c ,$(PINS)) \
	--build-constraints constraints/common.txt

.venv/bin/uv:
	@$(SYSTEM_PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "tiledoc needs Python 3.11 or later: make SYSTEM_PYTHON=python3.12"; exit 1; }
	$(SYSTEM_PYTHON) -m venv .venv
	$(PYTHON) -m pip install --quiet -c constraints/common.txt uv

.venv/installed-site: pyproject.toml $(PINS) | .venv/bin/uv
	$(INSTALL) --editable ".[$(EXTRAS)]" --group site
	$(if $(findstring gpu-cu12,$(EXTRAS)),$(INSTALL) --no-deps cupti-python)
	@touch $@

# CuTe DSL and cuTile need CUDA 13. cuTile's compiler needs a later release than the pinned one, so
# it has a folder of its own. The PyTorch for CUDA 12 needs an earlier one, and replaces it.
export PATH := $(PATH):$(CURDIR)/.venv/tileiras/nvidia/cu13/bin
.venv/installed-languages: .venv/installed-site
ifeq ($(CUDA),12)
	.venv/bin/uv pip install --quiet --python $(PYTHON) -c constraints/common.txt \
		--editable ".[$(COMPILER),torch,triton]" torch==2.10.0
else
	$(INSTALL) --editable ".[torch,triton,cutedsl]" cuda-tile
	.venv/bin/uv pip install --quiet --python $(PYTHON) --target .venv/tileiras \
		-r constraints/tileiras.txt
endif
	@touch $@

.venv/installed-serve: .venv/installed-site
	$(INSTALL) --group serve
	@touch $@

# Only its C++ files are read, as real input for the tests and the corpus.
.venv/installed-cutlass: .venv/installed-site
	$(INSTALL) --no-deps nvidia-cutlass
	@touch $@

# Only their headers are read.
.venv/installed-rapids: .venv/installed-site
	$(INSTALL) --no-deps libcudf-cu13 libraft-cu13
	@touch $@

.venv/installed-test: .venv/installed-cutlass
	$(INSTALL) --group lint --group test
	@touch $@

.venv/installed-corpus: .venv/installed-site
	$(INSTALL) --group corpus
	$(INSTALL) --no-deps liger-kernel
	@touch $@

.venv/installed-typescript: Makefile | .venv/bin/uv
	npm install --silent --no-audit --no-fund --prefix .venv/node $(TYPESCRIPT)
	@touch $@

.venv/installed-bench: .venv/installed-cutlass
	$(INSTALL) --group bench
	@touch $@

# This leaves no stamp: the browser is outside .venv, so it is looked for each time.
.PHONY: .venv/installed-chromium
.venv/installed-chromium: .venv/installed-test
	@sh .ci/chromium $(PYTHON)
