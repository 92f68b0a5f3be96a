"""A package's pages."""

from pathlib import Path

from adsum import Page

STATIC = Path(__file__).parent / "static"

workshop = Page("Workshop", STATIC / "workshop" / "page.js")
guest = Page("Guest book", STATIC / "guest" / "page.js", audience="participants")
