"""The operator's page, and the pages that packages add to it."""

from adsum.web.dashboard.pages import Page

__all__ = ["Page"]
