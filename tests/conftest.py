import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("WELD_MM_REAL_DATA"):
        pytest.skip("WELD_MM_REAL_DATA does not name a folder of real radiographs")
    return Path(os.environ["WELD_MM_REAL_DATA"])


@pytest.fixture
def cli(capsys):
    """Runs `weld-mm` in this process, checks its exit status, and returns what it printed."""
    from weld_mm.cli import main

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run
