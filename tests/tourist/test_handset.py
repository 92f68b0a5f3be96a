"""`adsum city device`, as a process beside `adsum up`."""

import subprocess
import time
from base64 import b64encode
from datetime import UTC, datetime

import pytest

from adsum_agents.tourist.handset import read_position
from adsum_ontologies.tourist import Position
from tests.browser import participant
from tests.running import ADSUM, PATIENCE, Running, adsum, environment
from tests.tourist.test_agents import CSV
from tests.tourist.test_devices import INSIDE, OUTSIDE, VISITOR, holding


class Device:
    def __init__(self, hub, folder, token, *flags):
        self.process = subprocess.Popen(
            [*ADSUM, "city", "device", VISITOR, *flags],
            env=environment(folder, ADSUM_URL=hub.url, ADSUM_TOKEN=token),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.__exit__(*exception)

    def prints(self, text):
        """Read up to the line with this text."""
        seen = ""
        while text not in seen:
            seen += (line := self.process.stdout.readline())
            assert line, seen
        return seen

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def ends(self):
        return self.process.wait(PATIENCE)


def a_long_stay(file):
    point = '<trkpt lat="{}" lon="20.456"><time>{}</time></trkpt>'
    times = (datetime.fromtimestamp(time.time() + 300 * n, UTC) for n in range(1, 18))
    points = map(
        point.format, [INSIDE] * 14 + [OUTSIDE] * 3, map(datetime.isoformat, times), strict=True
    )
    file.write_text(f"<gpx><trk><trkseg>{''.join(points)}</trkseg></trk></gpx>")
    return file


def test_a_visitor_takes_part_from_a_device_and_withdraws(tmp_path):
    phone, trace = tmp_path / "phone", a_long_stay(tmp_path / "walk.gpx")
    with Running(tmp_path / "hub") as hub:
        token, till = participant(hub, VISITOR), participant(hub, "till")
        hub.ask("datamine", "load-venues", {"file": b64encode(CSV).decode()})
        hub.ask("datamine", "appoint-till", {"till": "till", "venue": "inn"})
        with Device(hub, phone, token) as device:
            assert "5% off" in device.prints("add --agree") and device.ends() == 1
        assert list((phone / "nodes").iterdir()) == []
        with Device(hub, phone, token, "--agree") as device:
            agent = device.prints("Ready").split()[-4]
            assert hub.ask("datamine", "purchase", {"visitor": VISITOR}, token=till)["discount"]
            device.prints("You are at The Inn")
            device.type(f"{INSIDE}, 20.456\nsouth of here\nnearby cafe")
            assert "line 2: expected LAT LON" in device.prints("Corner Cafe: not enough data, 32")
        # It was killed. `adsum ask` does not even send a trace to the hub.
        with Device(hub, phone, token) as device:
            device.prints("You are at The Inn")
            asked = hub.run("ask", agent, "read-gpx", f"file=@{trace}", check=False)
            assert "not sent" in asked.stderr and "adsum city device" in asked.stderr
            device.type(f"gpx {trace}")
            device.prints("The visit is over")
            assert holding(hub.folder, INSIDE, OUTSIDE) == set()
        # A monitor waits for a device that is off.
        hub.ask("datamine", "purchase", {"visitor": VISITOR, "venue": "cafe"})
        with Device(hub, phone, token) as device:
            device.prints("You are at Corner Cafe")
            hub.ask("datamine", "withdraw", token=token)
            device.prints("You have withdrawn")
            assert device.ends() == 0
        assert hub.ask("datamine", "purchase", {"visitor": VISITOR}, token=till)["discount"] == 0
        assert not [file for file in phone.rglob("*") if file.is_file()]
        hub.run("token", "revoke", VISITOR)
    assert holding(hub.folder, VISITOR, INSIDE) == set()


@pytest.mark.parametrize(
    ("line", "position"),
    [
        ("44.8 20.4\r\n", Position(lat=44.8, lon=20.4)),
        (" -44.8, 20.4, 8", Position(lat=-44.8, lon=20.4, accuracy=8)),
        ("44,8; 20,4", Position(lat=44.8, lon=20.4)),
        ("44,8 20,4 7,5", Position(lat=44.8, lon=20.4, accuracy=7.5)),
        ("44.8,20.4", Position(lat=44.8, lon=20.4)),
        ('{"class":"TPV","lat":44.8,"lon":20.4,"eph":9}', Position(lat=44.8, lon=20.4, accuracy=9)),
        ('{"class":"SKY"}', None),
    ],
)
def test_lines_with_a_position(line, position):
    assert read_position(line) == position


@pytest.mark.parametrize(
    ("line", "cause"),
    [("44.8", "LAT LON"), ("44,8,20,4", "LAT LON"), ("144 20", "lat:"), ('{"lat": 1}', "lon:")],
)
def test_lines_that_are_refused(line, cause):
    with pytest.raises(ValueError, match=cause):
        read_position(line)


def test_a_withdrawal_that_is_made_offline_arrives_later(tmp_path):
    def device(typed, *flags):
        return adsum("city", "device", VISITOR, *flags, env=phone, input=typed, check=False)

    with Running(tmp_path / "hub") as hub:
        token = participant(hub, VISITOR)
        phone = environment(tmp_path / "phone", ADSUM_URL=hub.url, ADSUM_TOKEN=token)
        hub.arguments += ["--port", hub.url.rpartition(":")[2]]
        assert device("prefer rooftop over cellar", "--agree").returncode == 0
        assert holding(tmp_path / "phone", "rooftop")
    withdrawn = device("withdraw")
    assert "next online" in withdrawn.stdout and "not delivered" not in withdrawn.stderr
    assert not holding(tmp_path / "phone", "rooftop")
    with hub:
        assert "not taking part" in device("").stderr
        hub.run("token", "revoke", VISITOR)
    assert holding(tmp_path, VISITOR) == set()
