"""Connections and transactions, alike on SQLite and Postgres: one writer at a time."""

import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import sqlalchemy as sa

from tripos.api.db import schema, sqlite
from tripos.api.db.schema import REVISION
from tripos.api.errors import Unavailable
from tripos.runtime.settings import Settings
from tripos.schema.errors import InputError
from tripos.schema.folders import DATABASE

T = TypeVar("T")
_IDLE_SECONDS = 60
# The time limit ends the transaction of a frozen API, which would hold the lock for ever.
_LOCK_POSTGRES = (
    f"SELECT set_config('idle_in_transaction_session_timeout', '{_IDLE_SECONDS}s', true), "
    f"pg_advisory_xact_lock({int.from_bytes(b'tripos')})"
)
_BEGIN_READ = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


class Database:
    def __init__(self, settings: Settings) -> None:
        url = _url(settings)
        self._name = url.database or ""
        file = Path(self._name).absolute() if url.get_backend_name() == "sqlite" else None
        self.read_only = file is not None and sqlite.is_read_only(file)
        self._writing = threading.Lock()
        self._closing = ExitStack()
        try:
            if file and self.read_only:
                self._open_read_only(file)
            else:
                self._use(sqlite.open_to_write(file) if file else _open_postgres(url))
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """One consistent view. It blocks no writer."""
        with self._transaction(writes=False) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Nothing else changes meanwhile, in any process. On disk once the block ends."""
        if self.read_only:
            raise InputError(
                f"The database {self._name} is read-only, so its runs can be looked at and not "
                "changed. Copy its folder, or set TRIPOS_HOME to a folder that you can write to."
            )
        with self._writing, self._transaction(writes=True) as db:
            yield db

    def change(self, work: Callable[[sa.Connection], T]) -> T:
        """`write` as one call, to hand to a thread."""
        with self.write() as db:
            return work(db)

    def purge(self) -> None:
        """After a deletion: SQLite's log still holds earlier copies of the pages."""
        if self._engine.dialect.name == "sqlite":
            with self._writing, self._engine.connect() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._closing.close()

    def _use(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._closing.callback(engine.dispose)

    def _open_read_only(self, file: Path) -> None:
        """Where it lies if it can be read as it is, and otherwise as a copy."""
        if engine := sqlite.open_to_read(file):
            self._use(engine)
            if self._is_current():
                return
        folder = self._closing.enter_context(tempfile.TemporaryDirectory(prefix="tripos-"))
        self._use(sqlite.open_copy(file, Path(folder)))

    @contextmanager
    def _transaction(self, *, writes: bool) -> Iterator[sa.Connection]:
        try:
            with self._engine.begin() as db:
                if not writes:
                    db.exec_driver_sql(_BEGIN_READ[db.dialect.name])
                elif db.dialect.name == "sqlite":
                    sqlite.begin_writing(db)
                else:
                    db.exec_driver_sql(_LOCK_POSTGRES)
                yield db
        except sa.exc.DBAPIError as error:
            # SQLite reports a damaged file as a bare DatabaseError.
            outside = (sa.exc.OperationalError, sa.exc.DatabaseError)
            if type(error) not in outside and not error.connection_invalidated:
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            raise Unavailable(f"The database {self._name} cannot be used: {cause}.") from error

    def _is_current(self) -> bool:
        with self.read() as db:
            revision = None
            if sa.inspect(db).has_table(_VERSION.name):
                revision = db.scalar(_VERSION.select())
        if revision is not None and revision > REVISION:
            raise InputError(
                f"The database {self._name} was written by a newer Tripos "
                f"(format {revision}; this one knows {REVISION}). Upgrade Tripos to open it."
            )
        return revision == REVISION

    def _migrate(self) -> None:
        if self._is_current():
            return
        with self._transaction(writes=True) as db:
            if is_old := sa.inspect(db).has_table(_VERSION.name):
                migrate(db)
            else:
                # Several times quicker than by way of every earlier format.
                schema.metadata.create_all(db)
                _VERSION.create(db)
                db.execute(_VERSION.insert().values(version_num=REVISION))
        if is_old and self._engine.dialect.name == "sqlite":
            # What a migration has cleaned away would otherwise stay in the file's free space.
            with suppress(sa.exc.OperationalError), self._engine.connect() as db:
                db.exec_driver_sql("VACUUM")
            self.purge()


def migrate(db: sa.Connection, revision: str = "head") -> None:
    """All in the caller's transaction, so that a migration that is killed changes nothing."""
    from alembic import command, config  # Slow to import, and seldom needed.

    alembic = config.Config(attributes={"connection": db})
    folder = Path(__file__).with_name("migrations")
    alembic.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(alembic, revision)


def _open_postgres(url: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            hide_parameters=True,
            max_overflow=40,
            pool_pre_ping=True,
            connect_args={"connect_timeout": 10},
        )
    except ImportError as error:
        raise InputError("Postgres needs Tripos installed with its `postgres` extra.") from error


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home.absolute() / DATABASE))
    wrong = InputError(
        "TRIPOS_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///PATH."
    )
    try:
        url = sa.make_url(settings.database_url.get_secret_value())
    except (sa.exc.ArgumentError, ValueError):
        raise wrong from None
    kind = url.get_backend_name()
    on_disk = kind == "sqlite" and url.database not in (None, "", ":memory:")
    if not on_disk and kind not in ("postgres", "postgresql"):
        raise wrong
    return url
