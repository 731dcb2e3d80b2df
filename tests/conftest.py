import os
import signal
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from multiquark import process

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """One empty cache for the whole session, so that no stored hadron hides a fault."""
    if "MULTIQUARK_CACHE" not in os.environ:
        folder = TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["MULTIQUARK_CACHE"] = folder.name
    process.configure()
    # In the background of a shell Ctrl-C is ignored, and the commands that the tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def al1():
    from multiquark import load_model

    return load_model("AL1")
