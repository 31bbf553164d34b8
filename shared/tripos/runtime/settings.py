"""The operator's settings, each read from a `TRIPOS_*` variable, and their defaults."""

from pathlib import Path
from typing import Literal

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from tripos.runtime.operator import WorkerOptions


class Settings(BaseSettings, WorkerOptions):
    # Compose passes an unset variable on as an empty one.
    model_config = SettingsConfigDict(
        env_prefix="TRIPOS_", env_ignore_empty=True, hide_input_in_errors=True
    )

    home: Path = Path("Results")
    """The SQLite database, and a folder of reports per run."""
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    """Without it, the API runs its workers itself."""
    lease_seconds: float = Field(30, ge=1)
    """How long a silent worker keeps its jobs, and a silent API its runs."""
    log_format: Literal["text", "json"] = "json"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    health_file: Path | None = None
    """A file that a worker touches every two seconds for as long as Redis lists it."""

    api_key: SecretStr | None = None
    publish_host: str | None = None
    """Where a container's port is published, when that differs from the address it binds."""

    judge_model: str | None = None
    """The judge model of runs that name none."""
    only_models: str = ""
    """The only models that a worker serves, separated by commas."""

    sandbox_runtime: str | None = None
    """A Docker runtime, such as gVisor's `runsc`."""
    sandbox_pool: int | None = Field(None, ge=1)
    """Snippets that may run at once in one worker. The default follows the number of cores."""
    sandbox_memory_mb: int = Field(2048, ge=128)

    lean_timeout: float = Field(120, gt=0)
    """Seconds to compile one proof, and as many for the kernel to check it."""
    lean_memory_mb: int = Field(8192, ge=512)
    """For one proof. The libraries that Lean maps do not count."""
