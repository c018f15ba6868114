"""A diagram with no scripts and no controls, for a picture or a thumbnail."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Literal

_SCRIPT = re.compile(r"<script\b.*?</script>", re.DOTALL | re.IGNORECASE)


def still(html: str, use: Literal["picture", "thumbnail"]) -> str:
    """Make a diagram static. Each kind draws its opening state without scripts, so CSS will do."""
    style = Path(__file__).with_suffix(".css").read_text("utf-8")
    marked = _SCRIPT.sub("", html).replace("<html", f'<html data-still="{use}"', 1)
    return marked.replace("</head>", f"<style>{style}</style></head>", 1)
