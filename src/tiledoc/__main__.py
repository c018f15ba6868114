"""``python -m tiledoc``."""

from tiledoc.cli import main

raise SystemExit(main())
