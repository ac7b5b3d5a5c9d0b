"""What a command loads before it can answer, and the flags that it gets from a model."""

import subprocess
import sys

from cutline.cli.building import every_command
from cutline.cli.main import app
from cutline.core import registry

REPORTING = """
import atexit, runpy, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
runpy.run_module("cutline", run_name="__main__")
"""
MEDIA_LIBRARIES = {"numpy", "cv2", "PIL", "av", "pyvips", "torch"}


def loaded_by(installation, *arguments):
    command = [sys.executable, "-c", REPORTING, *arguments]
    done = subprocess.run(command, env=installation.environment(), capture_output=True, text=True, check=True)
    return set(done.stderr.splitlines()[-1].split())


def test_the_list_of_commands_loads_no_model(embedded):
    """Nor the database, nor any media library."""
    loaded = loaded_by(embedded, "--help")

    assert "typer" in loaded
    assert not loaded & {"pydantic", "sqlalchemy", "multiprocessing", *MEDIA_LIBRARIES}


def test_render_reads_its_flags_without_the_database(embedded):
    """So its media process can start while that loads."""
    assert not loaded_by(embedded, "render", "--help") & {"sqlalchemy", *MEDIA_LIBRARIES}


def test_listing_jobs_loads_nothing_that_runs_them(embedded):
    """No stage of any kind, no queue, no server and no media library."""
    loaded = loaded_by(embedded, "jobs", "list")

    assert "cutline.features.promo.kind" in loaded
    assert not loaded & {"dbos", "fastapi", "httpx", "yaml", "cutline.core.execution.run", *MEDIA_LIBRARIES}
    assert not [name for name in loaded if ".stages" in name or name.startswith("cutline.media.rendering")]


def test_whatever_is_loaded_later_exists():
    """A hook that names a function wrongly would otherwise fail only when it is first called."""
    registry.load_everything()

    assert "cutline.features.promo.stages" in sys.modules


def test_the_whole_tree_can_be_built():
    """With the flags that come from models, under their own names."""
    flags = {
        words: {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        for words, command in every_command(app)
    }

    assert {"--feature", "--was-price", "--max-seconds", "--expires-at"} <= flags["render",]
    assert {"--deadline", "--policy", "--option", "--audio", "--no-audio"} <= flags["generate",]
    assert {"--no-prices", "--column", "--max-total-bytes", "--preset"} <= flags["batch", "run"]
    assert not flags["render",] & {"--webhook-url", "--retry-of"}
