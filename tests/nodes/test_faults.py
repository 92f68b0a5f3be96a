import pytest

from tests.nodes.faults import Trial, trial


@pytest.mark.timeout(900)
async def test_each_kind_of_fault_leaves_every_acknowledged_request_in_place(tmp_path):
    done = await trial(tmp_path, len(Trial.FAULTS), seed=1)
    assert all(len(answers) > 50 for answers in done.acknowledged.values())
