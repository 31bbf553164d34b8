"""What a release stored opens whole, on SQLite and on Postgres."""

import ast
import hashlib
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from tests.api.deployment import Deployment
from tripos.api.db import migrations, schema
from tripos.api.db.database import migrate
from tripos.runtime.settings import Settings

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))
MIGRATIONS = Path(migrations.__file__).parent
FACTS = (
    *("id", "name", "status", "problems", "counts", "accuracy", "losses", "endings", "reviewed"),
    *("to_review", "changed", "usage", "judge_usage", "problems_hash", "version", "created_at"),
)
AUDIT = ("size", "seed", "reviewed", "false_accepts", "false_rejects")
KILLED_WHILE_MIGRATING = """
import os, signal, sqlalchemy as sa
from tripos.api.db.database import Database
from tripos.runtime.settings import Settings

@sa.event.listens_for(sa.Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if "DROP TABLE earlier_verdicts" in statement:
        os.kill(os.getpid(), signal.SIGKILL)

Database(Settings())
"""


def to_postgres(file, url):
    """The same rows, in the tables of the same format."""
    source = sa.create_engine(f"sqlite:///{file}")
    target = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    with source.connect() as old, target.begin() as new:
        migrate(new, old.scalar(sa.text("SELECT * FROM alembic_version")))
        tables = sa.MetaData()
        tables.reflect(new)
        for name, table in tables.tables.items():
            for column in table.c:
                column.type.none_as_null = True
            read = sa.Table(name, sa.MetaData(), autoload_with=old)
            rows = [dict(row) for row in old.execute(read.select()).mappings()]
            if rows and name != "alembic_version":
                new.execute(table.insert(), rows)
                if "id" in table.c and isinstance(rows[0]["id"], int):
                    last = f"SELECT setval('{name}_id_seq', (SELECT max(id) FROM {name}))"
                    new.execute(sa.text(last))
    source.dispose()
    target.dispose()


@pytest.fixture(params=["sqlite", "postgres"])
def stored(request, tmp_path):
    def settings(release):
        shutil.copy(release / "tripos.db", tmp_path)
        if request.param == "sqlite":
            return Settings(home=tmp_path)
        url = request.getfixturevalue("postgres_url")
        to_postgres(tmp_path / "tripos.db", url)
        return Settings(home=tmp_path, database_url=url)

    return settings


def within(old, new):
    """`new`, less the fields that it has gained since `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, old, new))
    return pytest.approx(new) if isinstance(new, float) else new


def facts(summary, attempts):
    audit = summary["audit"] and {key: summary["audit"][key] for key in AUDIT}
    earlier = [
        [{**each, "judging": each["judging"]["judge"]} for each in a["earlier"]] for a in attempts
    ]
    attempts = [a | {"earlier": its} for a, its in zip(attempts, earlier, strict=True)]
    return {key: summary[key] for key in FACTS} | {"audit": audit, "attempts": attempts}


def assert_whole(api, runs):
    for run in runs:
        name, then = run["request"]["name"], facts(run["summary"], run["attempts"])
        assert within(then, facts(api.summary(name), api.attempts(name))) == then


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_database_opens_whole_and_the_same_requests_find_its_runs(release, stored):
    runs = json.loads((release / "runs.json").read_text())
    with Deployment(stored(release)) as api:
        with api.app.state.store.read() as db:
            assert compare_metadata(MigrationContext.configure(db), schema.metadata) == []
        assert_whole(api, runs)
        for run in runs:
            assert api.post("/v1/runs", run["request"], 202)["id"] == run["summary"]["id"]
            assert api.wait(run["summary"]["id"])["status"] == "finished"
        unsolved = [a for run in runs for a in run["attempts"] if a["response"] is None]
        assert len(api.solver.jobs) == len(unsolved)


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_its_conversations_are_searched_with_an_index_and_without(release, stored):
    runs = json.loads((release / "runs.json").read_text())
    run, attempt = next((r, a) for r in runs for a in r["attempts"] if len(a["messages"]) > 1)
    run, phrase = run["summary"]["id"], attempt["messages"][0]["content"][:80]
    with Deployment(stored(release), slots=0) as api:
        found = api.attempts(run, search=phrase)
        assert attempt["id"] in [each["id"] for each in found]
        api.app.state.store.indexer.build(run, least_bytes=0)
        assert api.attempts(run, search=phrase) == found


def test_a_migration_that_is_killed_leaves_the_old_database(stored, monkeypatch):
    release = Path(__file__).with_name("0.2.0")
    settings = stored(release)
    url = settings.database_url and settings.database_url.get_secret_value()
    monkeypatch.setenv("TRIPOS_HOME", str(settings.home))
    monkeypatch.setenv("TRIPOS_DATABASE_URL", url or "")
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_MIGRATING], check=False)
    assert killed.returncode == -signal.SIGKILL
    url = (url or f"sqlite:///{settings.home}/tripos.db").replace("ql:", "ql+psycopg:")
    with sa.create_engine(url, poolclass=sa.NullPool).connect() as db:
        assert db.scalar(sa.text("SELECT * FROM alembic_version")) == "0002"
        assert db.scalar(sa.text("SELECT count(override) FROM attempts")) == 3
        assert "grades" not in sa.inspect(db).get_table_names()
    with Deployment(settings) as api:
        assert_whole(api, json.loads((release / "runs.json").read_text()))


def test_migrations_import_no_live_code():
    imported = {
        name
        for file in MIGRATIONS.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for name in [getattr(node, "module", None) or node.names[0].name]
        if name.startswith("tripos")
    }
    assert imported
    assert [name for name in imported if not name.startswith(migrations.__name__)] == []


@pytest.mark.parametrize(
    "release", [each for each in RELEASES if (each / "others.json").exists()], ids=lambda f: f.name
)
def test_its_errata_suites_and_pictures_open_whole(release, stored):
    runs = json.loads((release / "runs.json").read_text())
    pictures = {sha256 for run in runs for a in run["attempts"] for sha256 in a["images"]}
    with Deployment(stored(release), slots=0) as api:
        for path, then in json.loads((release / "others.json").read_text()).items():
            assert within(then, api.get(path)) == then
        kept = {
            hashlib.sha256(api.http.get(f"/v1/images/{p}").content).hexdigest() for p in pictures
        }
    assert kept == pictures != set()
