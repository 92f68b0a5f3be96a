"""The participants' page in the dashboard."""

from pathlib import Path

from adsum import Page

page = Page("iMatch", Path(__file__).parent / "static" / "page.js", audience="participants")
