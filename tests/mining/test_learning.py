import random
import sys
import typing

import pytest

from adsum import Failed, Platform, Refused
from adsum_agents.mining.agent import Miner
from adsum_ontologies import mining as m

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

_noise = random.Random(1)
RECORDS = [
    {"x": centre + _noise.random(), "y": centre + _noise.random(), "kind": kind}
    for centre, kind, size in [(0, "low", 30), (10, "high", 20)]
    for _ in range(size)
]


def methods(action):
    return typing.get_args(action.model_fields["method"].annotation)


@pytest.fixture
async def ask():
    async with Platform() as platform:
        await platform.spawn(Miner, "miner")
        yield lambda action: platform.ask("miner", action)


@pytest.mark.parametrize("method", methods(m.FindClusters))
async def test_clusters(ask, method):
    found = await ask(m.FindClusters(records=RECORDS, method=method, clusters=2, ignore=["kind"]))
    assert found.labels == (0,) * 30 + (1,) * 20
    assert [cluster.size for cluster in found.clusters] == [30, 20]


async def test_neighbours(ask):
    found = await ask(m.FindNeighbours(records=RECORDS, of=[RECORDS[40]], count=3))
    assert (found.neighbours[0].row, found.neighbours[0].distance) == (
        40,
        pytest.approx(0, abs=1e-6),
    )
    assert [neighbour.row >= 30 for neighbour in found.neighbours] == [True] * 3


@pytest.mark.parametrize("method", methods(m.FindDeviations))
async def test_deviations(ask, method):
    records = [*RECORDS, {"x": -30, "y": 40, "kind": "low"}]
    found = await ask(m.FindDeviations(records=records, method=method, top=1))
    assert [deviation.row for deviation in found.deviations] == [50]


@pytest.mark.parametrize("method", methods(m.ClassifyRecords))
async def test_classifiers(ask, method):
    new = b"Y;X\n0,5;0,5\n10,5;10\n"
    found = await ask(m.ClassifyRecords(records=RECORDS, method=method, predict=new))
    assert (found.accuracy, found.predictions) == (None, ("low", "high"))


@pytest.mark.parametrize("method", methods(m.PredictValues))
async def test_prediction(ask, method):
    new = [{"x": None, "kind": "low"}, {"x": 10.5, "kind": "high"}]
    found = await ask(m.PredictValues(records=RECORDS, target="y", method=method, predict=new))
    assert found.predictions == pytest.approx([0.5, 10.5], abs=1.5)


async def test_the_accuracy_is_never_that_on_the_training_records(ask):
    noise = [{"x": _noise.random(), "coin": _noise.choice("ht")} for _ in range(400)]
    assert 0.4 < (await ask(m.ClassifyRecords(records=noise, method="neighbours"))).accuracy < 0.6


async def test_iris(ask, data):
    iris = (data / "mining" / "uci_iris.csv").read_bytes()
    assert (await ask(m.ClassifyRecords(records=iris))).accuracy > 0.9


async def test_a_text_target_cannot_be_predicted_as_a_number(ask):
    with pytest.raises(Failed, match="holds text, so classify it"):
        await ask(m.PredictValues(records=RECORDS))


async def test_without_scikit_learn_the_extra_is_named(ask, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(Refused, match=r'pip install "\.\[learn\]"'):
        await ask(m.FindClusters(records=RECORDS))
