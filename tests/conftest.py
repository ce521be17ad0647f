import os
import shutil

import pytest
from hypothesis import settings
from world import CHECKOUT, Shell, World

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """Many tests wait for a lock, a disk or a time limit, which leaves room for one more."""
    return os.cpu_count() + 1


@pytest.fixture
def shell(tmp_path):
    made = Shell(tmp_path)
    yield made
    made.close()


@pytest.fixture
def world(tmp_path):
    made = World(tmp_path)
    yield made
    made.close()


@pytest.fixture
def gddp(world):
    """A world whose root is a copy of the sample GDDP config repo, with no rules."""
    shutil.rmtree(world.root)
    shutil.copytree(CHECKOUT / "tests/samples/gddp", world.root)
    return world


@pytest.fixture
def hub(world):
    """The world's GitHub. It has no repo pushed to it yet."""
    from mock_github import TOKEN, MockGitHub

    server = MockGitHub(world.folder / "github.git", world.env)
    world.env |= {"GH_TOKEN": TOKEN, "GITHUB_API_URL": server.url}
    yield server
    server.shutdown()
    server.server_close()
