"""Fixtures that any test may use."""

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from cutline.base.cores import available_cores

pytest_plugins = [
    "tests.support.fixtures",
    "tests.support.api",
    "tests.support.spare_children",
    "tests.support.compiled_sql",
]

# Tests and their subprocesses must never touch the installation of whoever runs them.
for _name in [name for name in os.environ if name.startswith(("CUTLINE_", "AWS_")) and "_TEST_" not in name]:
    del os.environ[_name]
os.environ["CUTLINE_CONFIG"] = os.devnull
os.environ["CUTLINE_FRAMING__MODEL"] = "off"  # Only its own tests load the model that finds the product.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
# The suite starts thousands of processes, which should not each compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests also wait, for leases to lapse and servers to stop, and one more process fills that time."""
    return available_cores() + 1


def pytest_collection_finish():
    gc.freeze()  # Or every search for garbage would walk all the loaded libraries.


@pytest.fixture(scope="session")
def corpus():
    """The folder of real photos and feeds, which is kept outside the project."""
    folder = os.environ.get("CUTLINE_TEST_CORPUS")
    if not folder:
        pytest.skip("CUTLINE_TEST_CORPUS is not set")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))


def _refuse_skip(report):
    """CI has every part installed, so a skip there means that something went untested."""
    if report.skipped and os.environ.get("CUTLINE_TEST_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped, but CUTLINE_TEST_NO_SKIPS is set: {report.longrepr}"
    return report
