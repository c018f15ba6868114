"""The ``kernel-run`` directive, its panel and download, and the values that prose quotes."""
