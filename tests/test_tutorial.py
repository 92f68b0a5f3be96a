"""Follows the tutorial with real processes."""

import re
import shlex
from pathlib import Path

from tests.running import Running
from tests.test_docs import BLOCK

PAGE = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text()


def test_the_commands_do_what_the_page_says(tmp_path):
    (shop := tmp_path / "shop.py").write_text(BLOCK.findall(PAGE)[0])
    first, _, last = (
        [shlex.split(line)[1:] for line in block.splitlines()]
        for block in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    )
    with Running(tmp_path / "data", shop, "--no-bundled") as hub:
        said = [hub.run(*command, check=False).stdout for command in first]
        assert "1 left" in said[2]
        assert said[3].startswith("(refuse")
        hub.kill()
        assert hub.start().json("inspect", "shop")["state"] == {"books": 1}
        with Running(hub.folder, shop, "--node", "laptop", "--join", hub.url):
            said = [hub.run(*command).stdout for command in last]
        assert "0 left" in said[1]
        assert re.search(r"shop\b.*\blaptop", said[2])


async def test_the_pages_own_test_passes(platform):
    page = {"__name__": "shop"}
    exec("\n".join(BLOCK.findall(PAGE)), page)
    await page["test_the_buyer_finds_the_shop"](platform)
