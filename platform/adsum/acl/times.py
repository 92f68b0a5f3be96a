"""FIPA's way to write a time: `20300304T050607089Z`."""

import re
from datetime import UTC, datetime, timedelta

from adsum.acl.errors import excerpt

# JADE's envelopes have a Z in place of the T, and mean local time by it.
_TIME = re.compile(
    r"([+-]?)(\d{4})(\d\d)(\d\d)[TZ](\d\d)(\d\d)(\d\d)(\d{3})?(Z?)", re.ASCII | re.IGNORECASE
)
_USUAL_TIME = re.compile(r"[0-9]{8}T(?!24)[0-9]{9}Z")


def read_time(text: str) -> datetime:
    """Read a FIPA or ISO time. With no zone it is naive; with a sign it counts from now."""
    try:
        if _USUAL_TIME.fullmatch(text):
            return datetime.fromisoformat(f"{text[:15]}.{text[15:]}")
        found = _TIME.fullmatch(text)
        if not found:
            return datetime.fromisoformat(text)
        sign, *numbers, zone = found.groups("0")
        year, month, day, hour, minute, second, milli = map(int, numbers)
        if not sign:
            return datetime(
                year, month, day, hour, minute, second, milli * 1000, UTC if zone else None
            )
        offset = timedelta(year * 365 + month * 30 + day, second, 0, milli, minute, hour)
        return datetime.now(UTC) + (offset if sign == "+" else -offset)
    except ValueError, OverflowError:
        raise ValueError(f"{excerpt(text)!r} is not a time such as 20300304T050607089Z") from None


def read_utc(text: str) -> datetime:
    """Read a time as UTC, taking one with no zone to be local."""
    try:
        return read_time(text).astimezone(UTC)
    except OverflowError, OSError:
        raise ValueError(f"the time {excerpt(text)!r} is out of range") from None


def write_time(time: datetime) -> str:
    """Write a time to the millisecond: in UTC, or with no zone if it is naive."""
    zone = "" if time.tzinfo is None else "Z"
    if zone:
        time = time.astimezone(UTC)
    day = time.year * 10_000 + time.month * 100 + time.day
    second = time.hour * 10_000 + time.minute * 100 + time.second
    return f"{day:08}T{second * 1000 + time.microsecond // 1000:09}{zone}"


def write_utc(time: datetime) -> str:
    """Write a time in UTC, taking a naive one to be local."""
    return write_time(time.astimezone(UTC))
