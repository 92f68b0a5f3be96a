"""The dashboard's mining page."""

from pathlib import Path

from adsum import Page

page = Page("Mining", Path(__file__).parent / "static" / "page.js")
