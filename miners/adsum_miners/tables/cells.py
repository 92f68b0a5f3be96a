"""Numbers and dates as people spell them. A column is read as a whole, never cell by cell."""

import math
import re
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "–", "—"})


class CellError(ValueError):
    """A value that cannot be read, and why."""

    def __init__(self, value: str, problem: str) -> None:
        super().__init__(f"{value!r} {problem}")
        self.value = value


_DECORATION = re.compile(r"[$€£¥%]|^(?:USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF)$")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_PLAIN = re.compile(r"-?[0-9]{1,30}(?:\.[0-9]+)?")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}})(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}


def _bare(value: str) -> str:
    text = _SPACED_THOUSANDS.sub("", _DECORATION.sub("", value).strip()).replace("−", "-")
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def _number(value: str, mark: str) -> float | None:
    if value.isdecimal() and len(value) < 300:
        return float(value)
    text = value
    if not _NUMBER[mark].fullmatch(text) and not _NUMBER[mark].fullmatch(text := _bare(value)):
        return None
    number = float(
        text.replace(",", "") if mark == "." else text.replace(".", "").replace(",", ".")
    )
    if not math.isfinite(number):
        return None
    return number / 100 if value.endswith("%") else number


def are_plain(values: Collection[str]) -> bool:
    """Whether all are like 12 or -0.5, which `float` reads. It is quicker than `is_number`."""
    if "".join(values).isdecimal() and all(values) and max(map(len, values)) <= 30:
        return True
    return all(map(_PLAIN.fullmatch, values))


def is_number(value: str) -> bool:
    return _number(value, ".") is not None or _number(value, ",") is not None


def decimal_mark(values: Iterable[str]) -> str | None:
    """The mark of the first number that can be read in only one way."""
    for value in values:
        if "." in value or "," in value:
            with_point, with_comma = _number(value, "."), _number(value, ",")
            if (with_point is None) != (with_comma is None):
                return "," if with_point is None else "."
    return None


def read_number(value: str, mark: str | None) -> float | None:
    """A number with the given decimal mark; with none given, only one that needs none."""
    if value.lower() in MISSING:
        return None
    number = _number(value, mark or ".")
    if number is None:
        mixed = is_number(value)
        raise CellError(
            value, "has another decimal mark than the rest" if mixed else "is no number"
        )
    if mark is None and (other := _number(value, ",")) not in (None, number):
        raise CellError(
            value, f"could be {number:g} or {other:g}; write it without a thousands separator, "
            "or with another number of decimals"
        )  # fmt: skip
    return number


_MONTHS = "january february march april may june july august september october november december"
_MONTH = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_ZONES = {"z": 0, "ut": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*([a-z]{1,4})?\s*(?:([+-])(\d\d?):?(\d\d)?)?$"
)
_DAY_PARTS = re.compile(
    r"(\d{1,4}|[a-z]+)(?:st|nd|rd|th)?[-/.,\s]+(\d\d?|[a-z]+)(?:st|nd|rd|th)?[-/.,\s]+(\d{1,4})"
)
_NUMERIC_DAY = re.compile(r"(\d\d?)[-/.]\s?(\d\d?)[-/.]\s?\d{2,4}\b")


def day_comes_first(values: Iterable[str]) -> bool | None:
    """What the first date such as 25/01/2024 or 01/25/2024 shows."""
    for value in values:
        if (found := _NUMERIC_DAY.match(value)) and max(map(int, found.groups())) > 12:
            return int(found[1]) > 12
    return None


def read_date(value: str, day_first: bool | None, zone: tzinfo) -> datetime | None:
    """A date with its own time zone, or else with `zone`."""
    if value.lower() in MISSING:
        return None
    try:
        moment = _moment(value, day_first)
    except CellError:
        raise
    except ValueError, KeyError, OverflowError:
        raise CellError(value, "is no date; write it like 2024-01-31 or 2024-01-31 14:30") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _moment(value: str, day_first: bool | None) -> datetime:
    if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{12,13}", value):  # Unix time, in seconds or milliseconds
        number = float(value)
        return datetime.fromtimestamp(number / 1000 if number >= 1e11 else number, UTC)
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", value):  # a spreadsheet's day number
        return datetime(1899, 12, 30) + timedelta(seconds=round(float(value) * 86400))
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        text = _WEEKDAY.sub("", value.lower())
    time = _TIME.search(text)
    parts = _DAY_PARTS.fullmatch(text[: time.start()] if time else text)
    if not parts:
        raise ValueError(value)
    day = _day(value, parts, day_first)
    return _at(day, time) if time else day


def _day(value: str, parts: re.Match[str], day_first: bool | None) -> datetime:
    first, second, year = parts.groups()
    if first.isalpha():
        month, day = first, second
    elif len(first) == 4:
        year, month, day = first, second, year
    elif second.isalpha() or day_first or (day_first is None and "." in parts[0]):
        day, month = first, second
    elif day_first is None and int(first) != int(second):
        raise CellError(value, "could have the day or the month first; write it like 2024-01-31")
    else:
        month, day = first, second
    full_year = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
    return datetime(full_year, _MONTH[month] if month.isalpha() else int(month), int(day))


def _at(day: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = time.groups()
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    moment = day.replace(hour=hours, minute=int(minute))
    moment += timedelta(seconds=float((second or "0").replace(",", ".")))
    if sign:
        offset = timedelta(hours=int(zone_hours), minutes=int(zone_minutes or 0))
        return moment.replace(tzinfo=timezone(-offset if sign == "-" else offset))
    return moment.replace(tzinfo=timezone(timedelta(hours=_ZONES[zone]))) if zone else moment
