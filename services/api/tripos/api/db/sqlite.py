"""A SQLite file, wherever it is kept: on a local disk, on a network, or in a read-only folder."""

import logging
import os
import shutil
import sqlite3
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import sqlalchemy as sa

from tripos.schema.errors import InputError

log = logging.getLogger(__name__)

WAIT_SECONDS = 60
_QUIET_SECONDS = 5
_SHARING_LOCKS = frozenset(
    "nfs nfs4 lustre gpfs wekafs panfs ceph ceph-fuse glusterfs cifs smb3 smbfs".split()  # noqa: SIM905
)
"""Network file systems on which a lock holds for every machine, unless an option says not."""
_NOT_SHARING_LOCKS = frozenset(
    """
    beegfs pvfs2 afs afpfs webdav davfs sshfs juicefs gcsfuse s3fs mountpoint-s3 blobfuse blobfuse2
    rclone dfuse
    """.split()  # noqa: SIM905
)
_LOCAL_LOCK_OPTIONS = frozenset(
    "nolock nolocks locallocks local_lock=all local_lock=posix localflock noflock nobrl".split()  # noqa: SIM905
)


def is_read_only(file: Path) -> bool:
    """Even to read in its write-ahead mode, SQLite makes files beside the database."""
    return os.path.isfile(file) and not all(os.access(p, os.W_OK) for p in (file, file.parent))


def open_to_write(file: Path) -> sa.Engine:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot keep results in {file.parent}: {error.strerror}.") from error
    if not os.access(file.parent, os.W_OK):
        raise InputError(f"Cannot keep results in {file.parent}: it is read-only.")
    prepare = partial(_prepare, on_a_network=_is_on_a_network(file))
    engine = _engine(sa.URL.create("sqlite", database=str(file)))
    sa.event.listen(engine, "connect", prepare)
    return engine


def open_to_read(file: Path) -> sa.Engine | None:
    """None if it has a log that cannot be read where it lies."""
    if not _has_log_mode(file):  # Its owner may be writing to the file itself.
        query = {"mode": "ro"}
    elif not _beside(file, "-wal").exists():
        query = {"immutable": "1"}
    elif os.access(_beside(file, "-shm"), os.R_OK):  # Its owner may be writing to it.
        query = {"mode": "ro"}
    else:
        return None
    return _engine(sa.URL.create("sqlite", database=file.as_uri(), query={"uri": "true", **query}))


def open_copy(file: Path, folder: Path) -> sa.Engine:
    try:
        for original in filter(
            Path.exists, (file, _beside(file, "-wal"), _beside(file, "-journal"))
        ):
            shutil.copyfile(original, folder / original.name)
    except OSError as error:
        raise InputError(
            f"{file} is read-only and can be opened only as a copy, which could not be made in "
            f"{folder.parent}: {error.strerror}. Set TMPDIR to a folder with room."
        ) from error
    return _engine(sa.URL.create("sqlite", database=str(folder / file.name)))


def begin_writing(db: sa.Connection) -> None:
    """Says so if another process holds the lock for long, as one that is suspended may."""
    driver = db.connection.driver_connection
    assert driver
    driver.execute(f"PRAGMA busy_timeout = {_QUIET_SECONDS * 1000}")
    try:
        driver.execute("BEGIN IMMEDIATE")
        return
    except sqlite3.Error as error:
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            log.warning(
                "Waiting for another process, which has locked %s. If that is a suspended "
                "`tripos`, bring it back with `fg`, or end it.",
                db.engine.url.database,
            )
    finally:
        driver.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")
    db.exec_driver_sql("BEGIN IMMEDIATE")


def _is_on_a_network(file: Path) -> bool:
    """Refuses a place where two machines could write at once, each believing itself alone."""
    try:
        mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    except OSError:
        return False
    path = file.resolve()
    mount = next((mounts[place] for place in (path, *path.parents) if place in mounts), None)
    kind = mount.fstype.removeprefix("fuse.") if mount else ""
    if mount is None or kind not in _SHARING_LOCKS | _NOT_SHARING_LOCKS:
        return False
    options = sorted(_LOCAL_LOCK_OPTIONS.intersection(mount.opts.split(",")))
    if kind in _NOT_SHARING_LOCKS or options:
        raise InputError(
            f"Cannot keep results in {file.parent}: its network file system "
            f"({', '.join([kind, *options])}) may not share locks between machines, so SQLite "
            "could lose results there. Set TRIPOS_HOME to a folder on a local disk, and copy any "
            "results that you have into it; or set TRIPOS_DATABASE_URL to a Postgres database."
        )
    return True


def _has_log_mode(file: Path) -> bool:
    """Whether the file's header says that it is in write-ahead mode."""
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(19)[18:] == b"\x02"
    return False


def _beside(file: Path, suffix: str) -> Path:
    return file.with_name(file.name + suffix)


def _engine(url: sa.URL) -> sa.Engine:
    options = {"isolation_level": None, "timeout": WAIT_SECONDS}
    return sa.create_engine(url, hide_parameters=True, max_overflow=-1, connect_args=options)


def _prepare(connection: sqlite3.Connection, _: object, *, on_a_network: bool) -> None:
    # The write-ahead log needs memory that all processes share. The older journal needs only locks.
    journal, synchronous = ("DELETE", "EXTRA") if on_a_network else ("WAL", "FULL")
    # Two processes that make a new file at once get "locked" here, whatever the timeout.
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute(f"PRAGMA journal_mode = {journal}")
            break
        except sqlite3.OperationalError as error:
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
    connection.execute(f"PRAGMA synchronous = {synchronous}")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA journal_size_limit = 16000000")
