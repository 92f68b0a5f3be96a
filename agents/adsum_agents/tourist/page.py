"""The operator's live map, and the page for a visitor's phone."""

from pathlib import Path

from adsum import Page

_STATIC = Path(__file__).parent / "static"

page = Page("Tourist City", _STATIC / "operator.js")
visitor = Page("Where to go", _STATIC / "visitor.js", audience="participants")
