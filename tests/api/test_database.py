from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.api.deployment import problems, solved
from tests.support.servers import free_port, until
from tripos.api.db import schema, sqlite
from tripos.api.db.database import Database
from tripos.api.errors import Unavailable
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError


def test_a_new_database_gets_the_schema_even_when_several_start_at_once(settings):
    with ThreadPoolExecutor(3) as pool:
        databases = list(pool.map(Database, [settings] * 3))
    with databases[0].read() as db:
        context = MigrationContext.configure(db)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION
    for database in databases:
        database.close()


def test_a_database_of_a_newer_version_is_left_alone(settings):
    with closing(Database(settings)) as database, database.write() as db:
        db.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer Tripos"):
        Database(settings)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "tripos.db").write_text("my notes " * 100)
    with pytest.raises(Unavailable, match=r"tripos\.db cannot be used"):
        Database(Settings(home=tmp_path))
    assert (tmp_path / "tripos.db").read_text() == "my notes " * 100


@pytest.mark.parametrize(
    "url", ["postgres://u:hunter2@127.0.0.1:{}/db", "mysql://u:hunter2@h", "?"]
)
def test_a_bad_url_is_reported_without_its_password(url):
    with pytest.raises((InputError, Unavailable)) as caught:
        Database(Settings(database_url=url.format(free_port())))
    assert "hunter2" not in str(caught.value)


def test_waiting_for_another_writer_is_said(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(sqlite, "_QUIET_SECONDS", 0)
    settings = Settings(home=tmp_path)
    with closing(Database(settings)) as one, closing(Database(settings)) as other:
        with ThreadPoolExecutor(1) as pool, one.write():
            waiting = pool.submit(other.change, lambda db: "written")
            until(lambda: "Waiting for another process" in caplog.text)
        assert waiting.result() == "written"


def test_transcripts_are_stored_compressed(api):
    api.solver.outcome = lambda job: solved("1+" * 1000 + "1")
    api.run(problems(1))
    with api.app.state.store.read() as db:
        assert len(db.scalar(sa.select(schema.transcripts.c.messages))) < 200
    assert len(api.attempts("run")[0]["messages"][0]["content"]) > 2000
