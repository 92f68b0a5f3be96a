"""What the mining agents have in common: where their data may come from, and long work."""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from adsum import Agent, Concept, Fail, Refuse

HEARTBEAT = 5.0
_FILE_NAME = re.compile(rb"[^\n,;\t]{1,200}\.[A-Za-z]{2,7}")
_DATA = ("baskets", "sequences", "records")


class Worker[S = Any](Agent[S]):
    """A caller's `path` must lie in one of `folders`, by default those of ADSUM_MINING_FOLDERS."""

    def __init__(self, folders: Sequence[str] | None = None) -> None:
        if folders is None:
            folders = os.environ.get("ADSUM_MINING_FOLDERS", "").split(os.pathsep)
        self._folders = [Path(folder).resolve() for folder in folders if folder]

    def request_of(self, action: Concept) -> tuple[Any, dict[str, Any]]:
        """An action's data, and the options that it sets."""
        options = {name: value for name, value in action if value is not None}
        del options["wire_tag"]
        for name, value in options.items():
            if isinstance(value, bytes) and _FILE_NAME.fullmatch(value):
                raise Refuse(f"{name} is only a file's name; to send the file, write {name}=@FILE")
        field = next(name for name in _DATA if hasattr(action, name))
        data, path = options.pop(field, None), options.pop("path", None)
        if (data is None) == (path is None):
            raise Refuse(f"give either {field} (from the command line, {field}=@FILE) or path")
        return (data if path is None else self._inside(path)), options

    def _inside(self, path: str) -> Path:
        if not self._folders:
            raise Refuse("no folder is open to callers: send the file, or set ADSUM_MINING_FOLDERS")
        for folder in self._folders:
            try:
                found = (folder / path).resolve()
                if found.is_relative_to(folder) and found.is_file():
                    return found
            except OSError, ValueError, RuntimeError:  # too long, a NUL, or a loop of links
                break
        raise Refuse(f"there is no file {path[:200]!r} in this agent's folders")

    async def work[T](self, function: Callable[..., T], /, *arguments: Any, **named: Any) -> T:
        """`compute`, with the asker's deadline kept open, and bad input reported as a failure."""

        async def keep_agreeing() -> None:
            while True:
                await asyncio.sleep(HEARTBEAT)
                await self.agree()

        heartbeat = asyncio.create_task(keep_agreeing())
        try:
            return await self.compute(function, *arguments, **named)
        except (ValueError, OSError) as error:
            raise Fail(str(error), code="bad-input") from None
        finally:
            heartbeat.cancel()
