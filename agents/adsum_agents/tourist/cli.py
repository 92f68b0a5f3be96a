"""`adsum city`: Tourist City without a running platform."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from adsum_miners.tables import Format, write_table

if TYPE_CHECKING:
    from adsum_agents.tourist.live import Show
    from adsum_agents.tourist.world import World

app = typer.Typer(help="Find where visitors are happy now, privately.", no_args_is_help=True)

Seed = Annotated[int, Option(help="The same seed gives the same figures.")]
Days = Annotated[int, Option(min=1, max=60, help="Days to score, after one of warm-up.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Live = Annotated[bool, Option("--live", help="Show it on the live map, until Ctrl-C.")]
Port = Annotated[int, Option(min=0, max=65535, help="The live map's port; by default a free one.")]

SUMMARY = """\
Simulated: {tourists:,} tourists made {visits:,} visits to {venues} venues.
How often the pick was among the true best three, of {picks} picks:
  private (ε = {epsilon:.2f})     {top3_rate:4.0%}
  without privacy        {top3_rate_without_privacy:4.0%}
  yesterday's averages   {top3_rate_stale:4.0%}
One run is mostly luck: compare several seeds."""


@app.command()
def simulate(
    tourists: Annotated[int, Option(min=1, max=100_000, help="Each has its own agents.")] = 1800,
    seed: Seed = 1,
    days: Days = 1,
    as_json: AsJson = False,
    live: Live = False,
    port: Port = 0,
) -> None:
    """Run the agents in a simulated town of 30 venues, and score their picks."""
    from adsum_agents.tourist.world import World

    _run(World(tourists, seed), days, as_json, port if live else None)


@app.command()
def replay(
    visits: Annotated[
        Path,
        Argument(help="A table of visitor, venue and time, or a folder with traj-CITY.csv files."),
    ],
    venues: Annotated[
        Path | None, Option(help="CSV or GeoJSON; by default, poi-CITY.csv beside traj-CITY.csv.")
    ] = None,
    city: Annotated[str, Option(help="Which of a folder's cities; by default, the first.")] = "",
    seed: Seed = 1,
    days: Days = 1,
    as_json: AsJson = False,
    live: Live = False,
    port: Port = 0,
) -> None:
    """Run the agents on real visits, with simulated satisfaction, and score their picks."""
    from adsum_agents.tourist.replay import Replay, read_trips
    from adsum_agents.tourist.venues import read_venues

    if visits.is_dir():
        visits = _city_in(visits, city)
        print(f"Replaying {visits}", file=sys.stderr)
    if venues is None:
        if not visits.name.startswith("traj-"):
            raise ValueError("give the venues with --venues")
        venues = visits.with_name(visits.name.replace("traj-", "poi-", 1))
    places = read_venues(venues)
    world = Replay(read_trips(visits, places), places, days + 1, seed)
    _run(world, days, as_json, port if live else None)


@app.command()
def visits(
    trace: Annotated[Path, Argument(help="A GPX file.")],
    venues: Annotated[Path, Option(help="CSV or GeoJSON.")],
    format: Annotated[Format | None, Option(help="By default, what --output implies.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The file to write.")] = None,
) -> None:
    """List the visits that a monitor would find in a trace."""
    from datetime import UTC, datetime

    from adsum_agents.tourist.gpx import read_gpx
    from adsum_agents.tourist.venues import read_venues
    from adsum_agents.tourist.visits import find_visits

    rows = [
        {
            "venue": visit.venue.name or visit.venue.id,
            "began": datetime.fromtimestamp(visit.began, UTC).isoformat(timespec="seconds"),
            "minutes": round((visit.ended - visit.began) / 60),
        }
        for visit in find_visits(read_gpx(trace.read_bytes()), read_venues(venues))
    ]
    write_table(rows, Format.choose(format, output), output, columns=["venue", "began", "minutes"])


def _city_in(folder: Path, city: str) -> Path:
    files = {file.stem.removeprefix("traj-"): file for file in sorted(folder.rglob("traj-*.csv"))}
    for name, file in files.items():
        if name.casefold().startswith(city.casefold()[: len(name)]):
            return file
    raise ValueError(
        f"{folder} has no traj-{city or 'CITY'}.csv; it has {', '.join(files) or 'none'}"
    )


def _run(world: "World", days: int, as_json: bool, port: int | None) -> None:
    import asyncio

    from adsum_agents.tourist.simulation import Simulation

    def simulate(show: "Show | None" = None) -> None:
        figures = asyncio.run(Simulation(world, days, show=show).run())
        print(json.dumps(figures) if as_json else SUMMARY.format_map(figures), flush=True)

    if port is None:
        return simulate()
    from adsum_agents.tourist.live import serve

    with suppress(KeyboardInterrupt):
        asyncio.run(serve(simulate, port, lambda line: print(line, file=sys.stderr, flush=True)))
    return None
