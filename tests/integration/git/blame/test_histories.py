"""Each monorepo history gives its guilty commit, file and line, and names no bystander."""

import pytest

from tests.lab.asking import channel_message
from tests.lab.histories import HISTORIES
from tests.lab.histories.scoring import as_answer, reader, stage
from tests.lab.monorepo import OWNER
from tests.support.direct_diagnosis import why

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def truths(module_name):
    return stage(HISTORIES, module_name)


@pytest.fixture(scope="module")
def instance(bare_lab, tmp_path_factory):
    instance = reader(tmp_path_factory.mktemp("clones"))
    yield instance
    instance.client.close()


@pytest.mark.parametrize("name", HISTORIES)
def test_history(truths, instance, name):
    truth = truths[name]
    diagnosis = why(instance, truth.app)
    answer, message = as_answer(diagnosis), channel_message(diagnosis)
    assert truth.bystanders(answer) == [], message
    assert truth.misses(answer) == [], message
    assert not truth.file or f"{truth.file}:{truth.line}" in message
    assert (OWNER in message) == bool(truth.commit)
    assert "@example.com" not in f"{answer} {message}"
