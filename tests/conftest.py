import os

import pytest


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """The same for all processes of one run of the tests."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
