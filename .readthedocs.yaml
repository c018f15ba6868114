version: 2

build:
  os: ubuntu-24.04
  tools:
    python: "3.12"
  # The default steps expect the pages beside conf.py, and here they are in docs/.
  jobs:
    install:
      - python -m pip install "pip>=25.1"
      - python -m pip install -c constraints/common.txt -c constraints/cuda13.txt ".[compile,tirx,headers]" --group site
    build:
      html:
        - python -m sphinx -W -n -d _build/doctrees docs "$READTHEDOCS_OUTPUT/html" -c .

sphinx:
  configuration: conf.py
