"""SQLite on a network file system. Only the table of mounts is made up."""

import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from tests.api.deployment import Deployment, problems
from tripos.api.db import sqlite
from tripos.api.db.database import Database
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Its paths have no mount points.")


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Gives the settings for a folder on a file system of this kind, reached through a link."""
    (tmp_path / "shared").mkdir()
    (tmp_path / "link").symlink_to("shared")

    def mount(kind, options="rw"):
        mounts = {"/": "nfs", f"{tmp_path}/shared": kind, f"{tmp_path}/shared/Res": "ext4"}
        table = [SimpleNamespace(mountpoint=at, fstype=k, opts=options) for at, k in mounts.items()]
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: table)
        return Settings(home=tmp_path / "link/Results")

    return mount


def journal(settings):
    with closing(sqlite3.connect(settings.home / "tripos.db")) as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize(("kind", "options"), [("nfs4", "local_lock=none"), ("lustre", "flock")])
def test_results_move_to_a_network_and_back(mount, kind, options):
    with Deployment(settings := mount("xfs")) as api:
        api.submit(problems(2))
    assert journal(settings) == "wal"
    with Deployment(mount(kind, options)) as api:
        api.submit(problems(3), name="another")
        assert not list(settings.home.glob("tripos.db-[ws]*"))
    assert journal(settings) == "delete"
    with Deployment(mount("xfs")) as api:
        assert len(api.get("/v1/runs")) == 2
    assert journal(settings) == "wal"


@pytest.mark.parametrize(
    ("kind", "options", "named"),
    [
        ("nfs", "rw,nolock", "nolock"),
        ("lustre", "localflock", "local"),
        ("fuse.sshfs", "", "sshfs"),
    ],
)
def test_a_network_that_shares_no_locks_is_refused(mount, kind, options, named):
    settings = mount(kind, options)
    with pytest.raises(InputError, match=f"{named}.*Set TRIPOS_HOME"):
        Database(settings)
    assert not list(settings.home.iterdir())


def test_one_who_may_only_read_sees_what_the_owner_goes_on_to_write(mount):
    with Deployment(settings := mount("nfs4")) as api:
        reader = sqlite.open_to_read(settings.home / "tripos.db")
        with reader.connect() as db:
            assert db.exec_driver_sql("SELECT count(*) FROM runs").scalar() == 0
            api.submit(problems(1))
            assert db.exec_driver_sql("SELECT count(*) FROM runs").scalar() == 1
        reader.dispose()
