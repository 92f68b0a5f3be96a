"""Two `adsum up` processes, federated by their flags."""

import re
from pathlib import Path

from tests.running import Running

GREETER = Path(__file__).parents[2] / "examples" / "greeter.py"


def test_two_platforms_from_the_command_line(tmp_path):
    gated = "--no-bundled", "--fipa-http", "0"
    with Running(tmp_path / "north", GREETER, "--name", "north", *gated) as north:
        url = re.search(r"FIPA at (\S+/acc)", north.ready)[1]
        with Running(tmp_path / "south", *gated, "--federate", f"north={url}") as south:
            south.wait_for("federated with df@north")
            assert "df@adsum" in str(north.json("df"))
            search = (
                "((action df (search (df-agent-description) (search-constraints :max-depth 1))))"
            )
            assert url in south.run("send", f'(request :receiver df :content "{search}")').stdout
            assert south.json("ask", "greeter@north", "greet", "name=Ada")["text"] == "Hello, Ada"
            sniffed = north.run("sniff", "greeter", "--recent", "10", "--count", "2").stdout
            assert "@adsum" in sniffed
            assert "Hello, Ada" in sniffed
