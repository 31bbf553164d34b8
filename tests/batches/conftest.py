import pytest

from tests.support.scripted_batches import ScriptedBatches


@pytest.fixture
def provider():
    with ScriptedBatches() as stand_in:
        yield stand_in
