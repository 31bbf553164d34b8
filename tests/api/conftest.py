import re

import pytest
import sqlalchemy as sa

from tests.api.deployment import Deployment
from tripos.runtime.settings import Settings

NEWER_THAN_SQLITE_3_34 = re.compile(
    r"\b(RETURNING|MATERIALIZED|DROP COLUMN|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM)\b| ->"
    r"|\b(floor|ceil|ceiling|sqrt|pow|power|ln|exp|concat|string_agg|unixepoch|octet_length)\("
)


@pytest.fixture(autouse=True)
def old_sqlite():
    """RHEL 9 ships SQLite 3.34, so what that would refuse fails here too."""

    def check(connection, cursor, statement, *_):
        if connection.dialect.name == "sqlite":
            assert not NEWER_THAN_SQLITE_3_34.search(statement), statement

    sa.event.listen(sa.Engine, "before_cursor_execute", check)
    yield
    sa.event.remove(sa.Engine, "before_cursor_execute", check)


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
