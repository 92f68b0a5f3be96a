"""Finds the agent classes that `adsum up` runs."""

import inspect
import logging
import sys
import traceback
from collections.abc import Iterable
from importlib import util
from importlib.machinery import SourceFileLoader
from importlib.metadata import EntryPoints
from pathlib import Path
from types import ModuleType
from typing import Any

from adsum.agent import Agent
from adsum.kernel.blueprint import blueprint_of
from adsum_ontologies.annotations import signature

log = logging.getLogger("adsum")

Kinds = dict[str, type[Agent[Any]]]


def installed(points: EntryPoints) -> Kinds:
    """The classes that these entry points name."""
    kinds: Kinds = {}
    for point in points:
        try:
            kind = point.load()
            if not _is_agent(kind):
                raise TypeError(f"{point.value} is not an Agent")
            kinds[point.name] = kind
        except Exception as error:
            log.warning("the agent %s cannot be loaded: %s", point.name, error)
    return kinds


def agents_in(paths: Iterable[Path]) -> Kinds:
    """Each public agent class that these files define, or the files in these folders."""
    kinds: Kinds = {}
    for path in paths:
        defined = [kind for file in _files(path) for kind in _defined(_load(file))]
        if not defined and not path.is_dir():
            log.warning("%s defines no agent class", path)
        for kind in defined:
            try:
                name = blueprint_of(kind).wire_name
            except TypeError as error:
                raise ValueError(f"{path}: {error}") from None
            if kinds.setdefault(name, kind) is not kind:
                first, second = (inspect.getfile(one) for one in (kinds[name], kind))
                raise ValueError(f"both {first} and {second} define an agent named {name}")
    return kinds


def needs_settings(kind: type) -> bool:
    """Whether a class can be started only by someone who has arguments for it."""
    try:
        signature(kind.__init__).bind(None)  # type: ignore[misc]
    except TypeError:
        return True
    return False


def _is_agent(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Agent)


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        path.stat()
        return [path]
    skipped = ("_", ".", "test_", "conftest.")
    return sorted(file for file in path.glob("*.py") if not file.name.startswith(skipped))


def _defined(module: ModuleType) -> list[type[Agent[Any]]]:
    return [
        kind
        for kind in vars(module).values()
        if _is_agent(kind)
        and kind.__module__ == module.__name__
        and not kind.__name__.startswith("_")
        and not inspect.isabstract(kind)
    ]


def _load(file: Path) -> ModuleType:
    """Import a file under its own name, so that its neighbours can import it and it them."""
    path = file.resolve()
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    name = path.stem.replace(".", "_")
    while (other := util.find_spec(name)) and other.origin != str(path):
        name += "_"
    if name in sys.modules:
        return sys.modules[name]
    loader = SourceFileLoader(name, str(path))
    spec = util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = sys.modules[name] = util.module_from_spec(spec)
    try:
        loader.exec_module(module)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == str(path)]
        where = f"{file}{lines[-1] if lines else ''}"
        raise ValueError(f"{where}: {type(error).__name__}: {error}") from None
    return module
