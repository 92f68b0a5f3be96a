"""`adsum city`: simulating a town, and taking part in a real one from a device."""

import json
import os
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
    from adsum_ontologies.tourist import Bulletin

app = typer.Typer(help="Find where visitors are happy now, privately.", no_args_is_help=True)

Seed = Annotated[int, Option(help="The same seed gives the same figures.")]
Days = Annotated[int, Option(min=1, max=60, help="Days to score, after one of warm-up.")]
AsJson = Annotated[bool, Option("--json", help="Print the figures as JSON.")]
Live = Annotated[bool, Option("--live", help="Show it on the live map, until Ctrl-C.")]
Devices = Annotated[
    int, Option(min=0, max=500, help="Tourists with a leaf node each, to which monitors migrate.")
]
Port = Annotated[int, Option(min=0, max=65535, help="The live map's port; by default a free one.")]

DEVICES = 10

SUMMARY = """\
Simulated: {tourists:,} tourists made {visits:,} visits to {venues} venues.
A venue had {reports_per_venue_and_day:g} reports a day on average; a score needs about 24.
{migrations:,} monitors migrated to the {devices} devices that were leaf nodes.
How often the pick was among the true best three, of {picks} picks:
  private (ε = {epsilon:.2f})     {top3_rate:4.0%}
  without privacy        {top3_rate_without_privacy:4.0%}
  and with no limit      {top3_rate_unlimited:4.0%}
  yesterday's averages   {top3_rate_stale:4.0%}
So few picks are mostly luck: compare several seeds, or add --days."""


@app.command()
def simulate(
    tourists: Annotated[int, Option(min=1, max=100_000, help="Each has its own agents.")] = 1800,
    seed: Seed = 1,
    days: Days = 1,
    devices: Devices = DEVICES,
    as_json: AsJson = False,
    live: Live = False,
    port: Port = 0,
) -> None:
    """Run the agents in a simulated town of 30 venues, and score their picks."""
    from adsum_agents.tourist.world import World

    _run(World(tourists, seed), days, devices, as_json, port if live else None)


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
    devices: Devices = DEVICES,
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
    _run(world, days, devices, as_json, port if live else None)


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


@app.command()
def device(
    name: Annotated[str, Argument(help="The visitor's name, as on the token in ADSUM_TOKEN.")],
    join: Annotated[str, Option(metavar="URL", envvar="ADSUM_URL", help="The town's address.")],
    agree: Annotated[bool, Option("--agree", help="Consent to the town's terms.")] = False,
    radio: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Simulated radio: devices with one folder are in range."),
    ] = None,
) -> None:
    """Run a visitor's agents on this device, where positions stay, until the input ends.

    Each line of the standard input is one of these:

    * `LAT LON [ACCURACY]`, or gpsd's JSON: the present position
    * `gpx FILE`: the positions in a trace
    * `happy` or `unhappy`: the one tap
    * `prefer RULE; RULE`, such as `prefer quiet over busy`
    * `nearby [CATEGORY]`: where people are happy now
    * `withdraw`: end consent, and erase everything
    """
    import asyncio

    from adsum.web.folder import data_folder
    from adsum_agents.tourist.handset import run

    if not (token := os.environ.get("ADSUM_TOKEN", "").strip()):
        raise ValueError("set ADSUM_TOKEN to the visitor's token")
    if not asyncio.run(run(name, join, token, data_folder(name), agree=agree, air=radio)):
        raise typer.Exit(1)


def _city_in(folder: Path, city: str) -> Path:
    files = {file.stem.removeprefix("traj-"): file for file in sorted(folder.rglob("traj-*.csv"))}
    for name, file in files.items():
        if name.casefold().startswith(city.casefold()[: len(name)]):
            return file
    raise ValueError(
        f"{folder} has no traj-{city or 'CITY'}.csv; it has {', '.join(files) or 'none'}"
    )


def _run(world: World, days: int, devices: int, as_json: bool, port: int | None) -> None:
    import asyncio

    from adsum_agents.tourist.simulation import Simulation

    def simulate(show: Show | None = None) -> None:
        figures = asyncio.run(Simulation(world, days, show=show, devices=devices).run())
        print(json.dumps(figures) if as_json else SUMMARY.format_map(figures), flush=True)

    def show_clock(bulletin: Bulletin) -> None:
        day, hour = divmod(int(bulletin.time - world.start) // 3600, 24)
        print(f"Day {day + 1} of {days + 1}, {hour:02}:00", end="\r", file=sys.stderr, flush=True)

    if port is None:
        return simulate(show_clock if sys.stderr.isatty() and not as_json else None)
    from adsum_agents.tourist.live import serve

    with suppress(KeyboardInterrupt):
        asyncio.run(serve(simulate, port, lambda line: print(line, file=sys.stderr, flush=True)))
    return None
