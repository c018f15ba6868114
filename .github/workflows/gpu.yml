# Compiles on CPU runners, executes on GPU runners, and merges the records that come back.
#
# A run is arbitrary code, so pull requests never start this workflow: only a push by someone with
# write access does. To try a fork's change, review it and push it to a branch here.
name: GPU

on:
  push:
    branches: ["**"]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  pack:
    # Set this repository variable once the runners exist. Forks do not inherit it.
    if: vars.GPU_RUNNERS == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      matrix:
        gpu: &gpus [sm_90] # As tiledoc_gpus in conf.py. Each is also its runners' label.
    steps:
      - &checkout
        uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &python
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make languages # Triton compiles one guide's kernel for GPUs that no runner has.
      - run: .venv/bin/uv build --wheel --out-dir packed
      - run: .venv/bin/tiledoc pack docs -c . --gpu ${{ matrix.gpu }} -o packed/jobs.zip
      - uses: actions/upload-artifact@v7
        with:
          name: jobs-${{ matrix.gpu }}
          path: packed

  # These runners need CuPy, cuda-bindings and ml-dtypes, but no checkout, Sphinx or package index.
  # For the runs that use them, they also need PyTorch, Triton, CuTe DSL and cuTile.
  run:
    needs: pack
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        gpu: *gpus
        shard: [1, 2]
    steps:
      - run: rm -rf packed installed results
      - uses: actions/download-artifact@v7
        with:
          name: jobs-${{ matrix.gpu }}
          path: packed
      - run: python3 -m pip install --no-index --no-deps --target installed packed/*.whl
      - run: mkdir results
      - run: >-
          python3 -m tiledoc run packed/jobs.zip --shard ${{ matrix.shard }}/2
          -o results/${{ matrix.gpu }}-${{ matrix.shard }}.zip
        env:
          PYTHONPATH: ${{ github.workspace }}/installed
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }} # A failed run has a record too.
        with:
          name: results-${{ matrix.gpu }}-${{ matrix.shard }}
          path: results

  merge:
    needs: run
    if: ${{ !cancelled() && needs.run.result != 'skipped' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - *checkout
      - *python
      - uses: actions/download-artifact@v7
        with:
          pattern: results-*
          merge-multiple: true
          path: results
      - run: make venv
      - run: .venv/bin/tiledoc merge docs results/*.zip -c .
      - uses: actions/upload-artifact@v7
        with:
          name: records
          path: records
      - run: .venv/bin/tiledoc status docs -c .
      # Each run was measured only once, so this informs and does not fail.
      - run: .venv/bin/tiledoc compare docs -c . --base HEAD --markdown >> "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}

  # Weekly or by hand, on runners that can install packages: the GPU tests, the sanitizer, and
  # the committed timings.
  check:
    if: vars.GPU_RUNNERS == 'true' && github.event_name != 'push'
    runs-on: [self-hosted, "${{ matrix.gpu }}"]
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        gpu: *gpus
    steps:
      - *checkout
      - run: make check CHECKOPTS="--sanitize --max-slowdown 10 --junit check.xml"
      - run: make pytest PYTESTOPTS="-m gpu"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: check-${{ matrix.gpu }}
          path: check.xml
