"""The dashboard's News page."""

from pathlib import Path

from adsum import Page

page = Page("News", Path(__file__).parent / "static" / "page.js")
