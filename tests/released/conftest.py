from tests.cli.conftest import model, tripos

__all__ = ["model", "tripos"]
