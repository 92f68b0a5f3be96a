"""`GET /metrics`: figures for Prometheus, by node and kind of agent."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from adsum.runtime import Platform
from adsum.web.census import Census, Row

_BY_KIND = ("node", "kind")


async def metrics(platform: Platform, census: Census) -> web.Response:
    body = generate_latest(_Figures(platform, census, await census.rows()))
    return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_LATEST})


class _Figures:
    def __init__(self, platform: Platform, census: Census, rows: list[Row]) -> None:
        self._platform, self._census, self._rows = platform, census, rows

    def collect(self) -> Iterator[Metric]:
        node, census = self._platform.node, self._census
        agents = Counter((row.node, row.kind, str(row.state)) for row in self._rows)
        waiting = Counter[tuple[str, str]]()
        for row in self._rows:
            waiting[row.node, row.kind] += row.mailbox
        turns, errors = (dict.fromkeys(waiting, 0) | one for one in (census.turns, census.errors))
        nodes = {(one.name, one.role): one.online for one in (node.info(), *node.network.others())}
        letters = {(node.name,): node.router.dead_letters.total}
        entries = {(): len(self._platform.directory.entries)}
        yield _family("agents", "Agents and attached clients.", (*_BY_KIND, "state"), agents)
        yield _family("mailbox_messages", "Messages that wait in mailboxes.", _BY_KIND, waiting)
        yield _family("turns_total", "Messages handled, ticks and steps.", _BY_KIND, turns)
        yield _family("errors_total", "Exceptions raised by agents.", _BY_KIND, errors)
        yield _family("dead_letters_total", "Messages not handled.", ("node",), letters)
        yield _family("node_online", "Whether a node is linked.", ("node", "role"), nodes)
        yield _family("df_entries", "Entries in the DF.", (), entries)
        yield from ProcessCollector(registry=None).collect()


def _family(name: str, text: str, labels: tuple[str, ...], values: Mapping[Any, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family: CounterMetricFamily | GaugeMetricFamily = kind(f"adsum_{name}", text, labels=labels)
    for key, value in values.items():
        family.add_metric(key, float(value))
    return family
