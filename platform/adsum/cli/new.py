"""`adsum new`: a project with one agent and its tests."""

import keyword
import re
import shlex
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Annotated

import typer

_FILES = {
    "agent.py": "$module.py",
    "test.py": "test_$module.py",
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "gitignore": ".gitignore",
}
_USED = ("Action", "Agent", "Concept", "Greet", "Greeting", "Refuse", "Refused", "State", "Visits")


def new(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The folder to create.")],
) -> None:
    """Write a project with one agent and a passing test."""
    from adsum_ontologies.concept import kebab

    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_ ][A-Za-z0-9]+)*", folder.name):
        raise ValueError(f"{folder.name!r} cannot name an agent: use words such as book-shop")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists, and is not an empty folder")
    words = re.split("[- ]", kebab(folder.name))
    module, kind = "_".join(words), "".join(word.capitalize() for word in words)
    if keyword.iskeyword(module) or module in sys.stdlib_module_names or find_spec(module):
        module += "_agent"
    if kind in _USED or keyword.iskeyword(kind):
        kind += "Agent"
    names = {"module": module, "kind": kind, "agent": kebab(kind)}
    folder.mkdir(parents=True, exist_ok=True)
    for source, target in _FILES.items():
        text = files(__package__).joinpath("template", f"{source}.txt").read_text("utf-8")
        path = folder / Template(target).substitute(names)
        path.write_text(Template(text).substitute(names), "utf-8")
    print(
        f"Wrote {folder}. Next:\n  cd {shlex.quote(str(folder))}\n  pytest\n  adsum up {module}.py"
    )
    print(f"And in a second terminal there:\n  adsum ask {names['agent']} greet name=Ada")
