"""The participants' page in the dashboard."""

from pathlib import Path

from adsum.web.dashboard import Page

page = Page("iMatch", Path(__file__).parent / "static" / "page.js", audience="participants")
