from tests.cli import conftest

tripos = conftest.tripos
