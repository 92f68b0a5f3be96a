"""Who may use a platform. Only the hash of an issued token is kept."""

import hashlib
import re
import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from adsum.storage.folder import write_private
from adsum.web.folder import TOKEN

OPERATOR = "operator"
"""The holder of the token in the `token` file."""

_FILE = "tokens.json"
_VERSION = 1
_NAME = re.compile(r"\w[\w.-]{0,63}")
_SHORTEST = 16


class Holder(msgspec.Struct, frozen=True):
    """Whom a token was issued to. One who is not an operator can speak only as `name`."""

    name: str
    operator: bool
    issued: datetime | None = None


class _Stored(msgspec.Struct):
    version: int
    holders: dict[str, Holder]


def _new_token() -> str:
    return f"adsum_{secrets.token_urlsafe(32)}"


def _digest(token: str) -> str:
    """A token is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Tokens:
    """The tokens of one platform, in `folder` or else in memory. `given` is the operator's."""

    def __init__(self, folder: Path | None = None, given: str | None = None) -> None:
        self.on_revoke: list[Callable[[Holder], None]] = []
        self._folder = folder
        self._issued: dict[str, Holder] = {}
        self._given = given is not None
        if given is not None and len(given) < _SHORTEST:
            raise ValueError(f"the operator's token is shorter than {_SHORTEST} characters")
        token = given or ""
        if folder is not None:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (folder / _FILE).exists():
                self._issued = _load(folder / _FILE)
            if not token and (folder / TOKEN).exists():
                token = (folder / TOKEN).read_text().strip()
            if 0 < len(token) < _SHORTEST:
                raise ValueError(
                    f"the token in {folder / TOKEN} is shorter than {_SHORTEST} characters;"
                    " delete the file to get a new one"
                )
        self._set_own(token or _new_token())

    def _set_own(self, token: str) -> None:
        if self._folder is not None:
            write_private(self._folder / TOKEN, f"{token}\n")
        self.operator_token = token
        self._own = {_digest(token): Holder(OPERATOR, True)}

    def holder_of(self, token: str) -> Holder | None:
        digest = _digest(token)
        return self._own.get(digest) or self._issued.get(digest)

    def holders(self) -> list[Holder]:
        return [*self._own.values(), *self._issued.values()]

    def has(self, name: str) -> bool:
        return any(holder.name == name for holder in self.holders())

    def issue(self, name: str, *, operator: bool = False) -> str:
        """A new token, which cannot be shown again."""
        if not _NAME.fullmatch(name):
            raise ValueError(f"{name!r} cannot hold a token: use up to 64 letters, digits and _.-")
        if self.has(name):
            raise ValueError(f"{name} already has a token; revoke it first")
        token = _new_token()
        holder = Holder(name, operator, datetime.now(UTC).replace(microsecond=0))
        self._save({**self._issued, _digest(token): holder})
        return token

    def revoke(self, name: str) -> None:
        """End a token and its connections. The one in the `token` file is replaced."""
        holder = next((holder for holder in self.holders() if holder.name == name), None)
        if holder is None:
            raise ValueError(f"{name!r} has no token")
        if name == OPERATOR and self._given:
            raise ValueError("this token was given at the start: change it there, and restart")
        if name == OPERATOR:
            self._set_own(_new_token())
        else:
            self._save({key: other for key, other in self._issued.items() if other is not holder})
        for callback in self.on_revoke:
            callback(holder)

    def _save(self, issued: dict[str, Holder]) -> None:
        if self._folder is not None:
            text = msgspec.json.encode(_Stored(_VERSION, issued)).decode()
            write_private(self._folder / _FILE, text)
        self._issued = issued


def _load(path: Path) -> dict[str, Holder]:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
    except msgspec.DecodeError as error:
        raise ValueError(f"{path} cannot be read: {error}") from None
    if stored.version != _VERSION:
        raise ValueError(f"{path} has format {stored.version}, and this release reads {_VERSION}")
    return stored.holders
