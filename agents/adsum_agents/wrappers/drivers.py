"""The three kinds of software that can be wrapped. Only the operator's code makes them."""

import asyncio
import contextlib
import inspect
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints
from urllib.parse import quote

from pydantic import JsonValue, TypeAdapter, ValidationError, create_model
from pydantic_core import to_jsonable_python

from adsum import Fail, Refuse
from adsum_ontologies.annotations import signature
from adsum_ontologies.software import Operation, SoftwareDescription

MAX_OUTPUT = 16 << 20

Arguments = dict[str, JsonValue]
Emit = Callable[[str, Any], None]
Compute = Callable[..., Awaitable[Any]]

_HOLE = re.compile(r"\{([A-Za-z_][\w-]*)\}")


@dataclass
class Connection:
    """One instance of some software. `emit` may be called from any thread."""

    emit: Emit
    compute: Compute
    held: Any = None
    values: Arguments = field(default_factory=dict)


class Software:
    description: SoftwareDescription
    timeout: float

    def values(self, connection: Connection) -> Arguments:
        """An instance's parameters and state."""
        return dict(connection.values)

    def assign(self, connection: Connection, values: Arguments) -> None:
        """Set some of them, or refuse and set none."""
        connection.values |= values

    async def open(self, connection: Connection) -> None:
        pass

    async def call(self, connection: Connection, operation: str, arguments: Arguments) -> Any:
        raise NotImplementedError

    async def close(self, connection: Connection) -> None:
        pass


class PythonObject(Software):
    """Each instance is a new object of a class, and its public methods are the operations.

    If `__init__` has a parameter `emit`, it gets `emit(event, value)`. `close` is called last.
    `parameters` names the attributes that users may set, and `state` those others that are stored.
    """

    def __init__(
        self,
        name: str,
        kind: type,
        *,
        events: Iterable[str] = (),
        parameters: Sequence[str] = (),
        state: Sequence[str] = (),
        timeout: float = 300,
    ) -> None:
        self.timeout, self._kind = timeout, kind
        self._saved = (*parameters, *state)
        hints = get_type_hints(kind, include_extras=True) if self._saved else {}
        self._attributes = _fields(name, {one: (hints.get(one, Any), None) for one in self._saved})
        methods = {
            name: method
            for name, method in inspect.getmembers(kind, inspect.isfunction)
            if not name.startswith("_") and name != "close"
        }
        self._parameters = {name: _parameters(method) for name, method in methods.items()}
        operations = tuple(
            Operation(
                name=name, doc=inspect.getdoc(methods[name]) or "", parameters=of.json_schema()
            )
            for name, of in self._parameters.items()
        )
        self.description = SoftwareDescription(
            name=name,
            type="python",
            doc=inspect.cleandoc(kind.__doc__ or ""),
            operations=operations,
            events=tuple(events),
            parameters=tuple(parameters),
        )

    def values(self, connection: Connection) -> Arguments:
        return {name: to_jsonable_python(getattr(connection.held, name)) for name in self._saved}

    def assign(self, connection: Connection, values: Arguments) -> None:
        checked = _validated(self._attributes, values)
        for name in values:
            setattr(connection.held, name, checked[name])

    async def open(self, connection: Connection) -> None:
        wants_emit = "emit" in signature(self._kind).parameters
        given = {"emit": connection.emit} if wants_emit else {}
        connection.held = await connection.compute(self._kind, **given)

    async def call(self, connection: Connection, operation: str, arguments: Arguments) -> Any:
        named = {name.replace("-", "_"): value for name, value in arguments.items()}
        values = _validated(self._parameters[operation], named)
        try:
            result = await self._run(connection, getattr(connection.held, operation), values)
        except Exception as error:
            raise Fail(f"{type(error).__name__}: {error}", code="software-error") from None
        return to_jsonable_python(result)

    async def close(self, connection: Connection) -> None:
        if close := getattr(connection.held, "close", None):
            await self._run(connection, close, {})

    @staticmethod
    async def _run(connection: Connection, method: Callable[..., Any], values: Any) -> Any:
        if inspect.iscoroutinefunction(method):
            return await method(**values)
        return await connection.compute(lambda: method(**values))


def _parameters(method: Callable[..., Any]) -> TypeAdapter[Any]:
    fields: dict[str, Any] = {
        name: (
            Any if one.annotation is one.empty else one.annotation,
            ... if one.default is one.empty else one.default,
        )
        for name, one in inspect.signature(method, eval_str=True).parameters.items()
        if name != "self" and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
    }
    return _fields(method.__name__, fields)


def _fields(name: str, fields: dict[str, Any]) -> TypeAdapter[Any]:
    return TypeAdapter(create_model(name, __config__={"extra": "forbid"}, **fields))


def _validated(fields: TypeAdapter[Any], given: Arguments) -> dict[str, Any]:
    try:
        return dict(fields.validate_python(given))
    except ValidationError as error:
        faults = "; ".join(f"{e['loc'][0]}: {e['msg']}" for e in error.errors())
        raise Refuse(faults, code="unexpected-argument") from None


class _Templated(Software):
    """Software whose operations are templates with `{holes}`, filled by arguments or parameters."""

    def _describe(self, name: str, kind: str, holes: Mapping[str, Iterable[str]]) -> None:
        self._holes = {operation: sorted(set(names)) for operation, names in holes.items()}
        operations = tuple(
            Operation(name=operation, parameters={"type": "object", "required": names})
            for operation, names in self._holes.items()
        )
        events = ("line",) if kind == "command" else ()
        self.description = SoftwareDescription(
            name=name,
            type=kind,
            operations=operations,
            events=events,
            parameters=tuple(sorted({hole for names in self._holes.values() for hole in names})),
        )

    def _filled(self, connection: Connection, operation: str, arguments: Arguments) -> Arguments:
        holes = self._holes[operation]
        arguments = {k: v for k, v in connection.values.items() if k in holes} | arguments
        if sorted(arguments) != holes:
            takes = ", ".join(holes) or "no arguments"
            raise Refuse(f"{operation} takes {takes}", code="unexpected-argument")
        return arguments


def _texts(arguments: Arguments) -> dict[str, str]:
    return {k: v if isinstance(v, str) else json.dumps(v) for k, v in arguments.items()}


class Command(_Templated):
    """Each operation is a list of arguments, which no shell ever sees.

    A last argument `<{name}` is standard input instead. The result is what the command printed,
    and each line of that is also a `line` event.
    """

    def __init__(
        self, name: str, operations: Mapping[str, Sequence[str]], *, timeout: float = 300
    ) -> None:
        for operation, words in operations.items():
            if isinstance(words, str) or not words or _HOLE.search(words[0]):
                raise ValueError(f"{operation} must be a list that begins with a fixed program")
        self.timeout, self._operations = timeout, operations
        holes = {name: _HOLE.findall(" ".join(words)) for name, words in operations.items()}
        self._describe(name, "command", holes)

    async def call(self, connection: Connection, operation: str, arguments: Arguments) -> Any:
        texts = _texts(self._filled(connection, operation, arguments))
        template = list(self._operations[operation])
        source = template.pop()[1:] if template[-1].startswith("<{") else ""
        words = [_HOLE.sub(lambda hole: texts[hole[1]], word) for word in template]
        for word, given in zip(template, words, strict=True):
            if "\0" in given or (given.startswith("-") and not word.startswith("-")):
                raise Refuse(f"{given!r} could be read as an option", code="unexpected-argument")
        pipe = asyncio.subprocess.PIPE
        try:
            process = await asyncio.create_subprocess_exec(
                *words, stdin=pipe, stdout=pipe, stderr=pipe, limit=MAX_OUTPUT
            )
        except OSError as error:
            raise Fail(f"cannot run {words[0]}: {error.strerror}", code="software-error") from None
        assert process.stdin and process.stdout and process.stderr
        try:
            process.stdin.write(_HOLE.sub(lambda hole: texts[hole[1]], source).encode())
            process.stdin.close()
            output, errors = await asyncio.gather(
                _lines(process.stdout, connection.emit), _lines(process.stderr, lambda *_: None)
            )
            if status := await process.wait():
                raise Fail(f"exit status {status}: {errors[-500:].strip()}", code="software-error")
            return output
        finally:
            with contextlib.suppress(ProcessLookupError):
                process.kill()


async def _lines(stream: asyncio.StreamReader, emit: Emit) -> str:
    lines: list[str] = []
    size = 0
    with contextlib.suppress(ValueError):  # one line is over the limit
        while size <= MAX_OUTPUT:
            if not (line := await stream.readline()):
                return "".join(lines)
            size += len(line)
            lines.append(line.decode(errors="replace"))
            emit("line", lines[-1].rstrip("\r\n"))
    raise Fail(f"the output is over {MAX_OUTPUT >> 20} MiB", code="software-error")


class HttpService(_Templated):
    """Each operation is `METHOD /path/{hole}?query={hole}`, under one base URL.

    A last word `{name}` is the JSON body. Redirects are not followed.
    """

    def __init__(
        self,
        name: str,
        url: str,
        operations: Mapping[str, str],
        *,
        headers: Mapping[str, str] | None = None,
        timeout: float = 60,
    ) -> None:
        for operation, line in operations.items():
            if not re.fullmatch(r"[A-Z]+ /\S*( \{[\w-]+\})?", line):
                raise ValueError(f"{operation} must look like 'POST /path/{{id}} {{body}}'")
        self.timeout, self._url, self._headers = timeout, url.rstrip("/"), headers
        self._operations = operations
        self._describe(name, "http", {op: _HOLE.findall(line) for op, line in operations.items()})

    async def open(self, connection: Connection) -> None:
        import aiohttp

        connection.held = aiohttp.ClientSession(headers=self._headers)

    async def close(self, connection: Connection) -> None:
        await connection.held.close()

    async def call(self, connection: Connection, operation: str, arguments: Arguments) -> Any:
        import aiohttp
        from yarl import URL

        arguments = self._filled(connection, operation, arguments)
        texts = _texts(arguments)
        method, template, *body = self._operations[operation].split()
        path = _HOLE.sub(lambda hole: quote(texts[hole[1]], safe=""), template)
        if {".", ".."} & set(path.partition("?")[0].split("/")):
            raise Refuse("an argument cannot be . or ..", code="unexpected-argument")
        url, content = URL(self._url + path, encoded=True), bytearray()
        payload = arguments[body[0][1:-1]] if body else None
        try:
            request = connection.held.request(method, url, json=payload, allow_redirects=False)
            async with request as response:
                async for chunk in response.content.iter_any():
                    content += chunk
                    if len(content) > MAX_OUTPUT:
                        raise Fail(f"the answer is over {MAX_OUTPUT >> 20} MiB")
        except aiohttp.ClientError as error:
            raise Fail(f"the service cannot be reached: {type(error).__name__}") from None
        text = content.decode(response.charset or "utf-8", errors="replace")
        if response.status >= 300:
            raise Fail(f"HTTP {response.status}: {text[:500]}", code="software-error")
        try:
            return json.loads(text) if response.content_type.endswith("json") and text else text
        except ValueError:
            raise Fail(f"the answer is not JSON: {text[:500]}", code="software-error") from None
