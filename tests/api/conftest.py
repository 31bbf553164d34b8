import pytest

from tests.api.deployment import Deployment
from tripos.runtime.settings import Settings


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgres" else None
    return Settings(home=tmp_path, database_url=url)


@pytest.fixture
def api(settings):
    with Deployment(settings) as deployment:
        yield deployment


@pytest.fixture
def sqlite_api(tmp_path):
    """For what does not depend on the database."""
    with Deployment(Settings(home=tmp_path)) as deployment:
        yield deployment
