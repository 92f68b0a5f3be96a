"""The pages that packages add through the entry-point group `adsum.pages`."""

import logging
from dataclasses import KW_ONLY, dataclass
from importlib.metadata import entry_points
from pathlib import Path
from typing import Literal, get_args

log = logging.getLogger("adsum")

Audience = Literal["operator", "participants", "both"]


@dataclass(frozen=True)
class Page:
    """A JavaScript module whose default export draws a page of the dashboard.

    Its audience can read the scripts, style sheets, images and fonts in the folder of `script`.
    A style sheet with the same stem as `script` is applied while the page is shown.
    """

    title: str
    script: Path
    _: KW_ONLY
    audience: Audience = "operator"

    def __post_init__(self) -> None:
        if self.audience not in get_args(Audience):
            raise ValueError(f"a page's audience is one of {', '.join(get_args(Audience))}")

    def serves(self, *, operator: bool) -> bool:
        return self.audience in ("both", "operator" if operator else "participants")


def installed_pages() -> dict[str, Page]:
    """The pages by name. One that cannot be loaded is left out, with a warning."""
    pages = {}
    for point in entry_points(group="adsum.pages"):
        try:
            page = point.load()
            if not isinstance(page, Page):
                raise TypeError(f"{point.value} is not a Page")
            page.script.stat()
            pages[point.name] = page
        except Exception as error:
            log.warning("the page %s cannot be loaded: %s", point.name, error)
    return dict(sorted(pages.items()))
