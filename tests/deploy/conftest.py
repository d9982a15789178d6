import pytest

from deploy.manifests import make_secrets


@pytest.fixture(scope="session")
def secrets(tmp_path_factory):
    return make_secrets(tmp_path_factory.mktemp("secrets"))
