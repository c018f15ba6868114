# Everything that needs no GPU. A stale or missing record fails the site's build.
name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install --yes doxygen fonts-dejavu-core fonts-liberation
      - run: bash .ci/run

  # Tells a reviewer what a pull request does to the records, on the page of this workflow's run.
  compare:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 2 # This checks out a merge, whose first parent is the base branch.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: make venv
      - run: >-
          .venv/bin/tiledoc compare docs -c . --base HEAD^1 --max-slowdown 10 --markdown
          >> "$GITHUB_STEP_SUMMARY"

  no-compiler:
    name: Site from records on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install "pip>=25.1"
      - run: python -m pip install -c constraints/common.txt ".[headers]" --group site
      - run: python -m sphinx -W -n docs _build/html -c .
