"""A copy of the package, for a test to extend."""

import shutil
from pathlib import Path

import pytest

import cutline


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Every process that the test starts runs this copy."""
    copy = shutil.copytree(Path(cutline.__file__).parent, tmp_path / "src" / "cutline")
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    return copy
