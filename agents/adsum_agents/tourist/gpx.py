"""Reading a trace from GPX 1.0 or 1.1."""

from datetime import UTC, datetime
from io import BytesIO
from xml.etree.ElementTree import Element, ParseError, fromstring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from adsum_agents.tourist.geo import USUAL_ACCURACY, Fix
from adsum_agents.tourist.visits import thinned
from adsum_ontologies.tourist import Position

MAX_BYTES = 50_000_000
METRES_PER_HDOP = 5.0


def read_gpx(document: bytes) -> list[Fix]:
    """The track, route and way points that have a time, in order. A time with no zone is UTC."""
    if len(document) > MAX_BYTES:
        raise ValueError(f"a GPX file may have at most {MAX_BYTES // 1_000_000} MB")
    try:
        # Entities are declared before the root, so the careful, slow parser can stop there.
        next(iterparse(BytesIO(document := document.lstrip()), ("start",)))
        root = fromstring(document)
    except (ParseError, DefusedXmlException, LookupError) as error:
        raise ValueError(f"not a GPX file: {error}") from None
    space = root.tag.removesuffix("gpx")
    if root.tag.rpartition("}")[2] != "gpx":
        raise ValueError(f"not a GPX file: it starts with <{root.tag}>")
    # A way point's time is often when it was edited, so those count only where there is no track.
    for kind in ("trkpt", "rtept", "wpt"):
        points = enumerate(root.iter(space + kind), 1)
        if fixes := [fix for number, point in points if (fix := _fix(point, number, space))]:
            return sorted(fixes)
    raise ValueError("the GPX file has no point with a <time>, so stays cannot be measured")


def read_positions(document: bytes, since: float) -> tuple[Position, ...]:
    """The part of a trace that can tell of a visit which began at this time."""
    fixes = read_gpx(document)
    if fixes[-1].time < since:
        ended = datetime.fromtimestamp(fixes[-1].time, UTC)
        raise ValueError(f"the trace ends at {ended:%Y-%m-%d %H:%M} UTC, before this visit began")
    return tuple(Position(**fix._asdict()) for fix in thinned(fixes) if fix.time >= since)


def _fix(point: Element, number: int, space: str) -> Fix | None:
    stamp = point.findtext(space + "time", "").strip()
    if not stamp:
        return None
    try:
        time = datetime.fromisoformat(stamp)
        lat, lon = float(point.attrib["lat"]), float(point.attrib["lon"])
        hdop = float(point.findtext(space + "hdop", "").strip() or 0)
    except KeyError as error:
        raise ValueError(f"GPX point {number} has no {error}") from None
    except ValueError as error:
        raise ValueError(f"GPX point {number}: {error}") from None
    if not (abs(lat) <= 90 and abs(lon) <= 180):
        raise ValueError(f"GPX point {number} is not on Earth: lat {lat}, lon {lon}")
    seconds = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    return Fix(seconds, lat, lon, max(USUAL_ACCURACY, hdop * METRES_PER_HDOP))
