import os
import shutil
import uuid

import pytest

from tests.kafka.support import Broker, Scene


def need_java():
    if not shutil.which("java"):
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("KAFKA IS NOT TESTED: there is no Java")


@pytest.fixture(scope="session")
def own_broker(tmp_path_factory):
    """A broker that tests may restart, and that has listeners with TLS and logins."""
    need_java()
    broker = Broker(tmp_path_factory.mktemp("broker"))
    yield broker
    broker.stop()


@pytest.fixture
def scene(request, tmp_path):
    """Fresh topics and a fresh group, at KAFKA_BOOTSTRAP if it is set and the test can use it."""
    address = None if "own_broker" in request.fixturenames else os.environ.get("KAFKA_BOOTSTRAP")
    scene = Scene(
        address or request.getfixturevalue("own_broker").address, uuid.uuid4().hex[:8], tmp_path
    )
    yield scene
    scene.close()
