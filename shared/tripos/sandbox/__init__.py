"""Where model-written code runs. docs/sandbox.md says what each backend promises."""

from tripos.sandbox.backends import open_sandbox
from tripos.sandbox.base import Execution, Language, Sandbox, SandboxError, Workspace

__all__ = ["Execution", "Language", "Sandbox", "SandboxError", "Workspace", "open_sandbox"]
