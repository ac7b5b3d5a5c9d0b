"""The manual's examples run, its references are current, and its links lead somewhere."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import av
import pytest

from tools import write_reference

PROJECT = Path(__file__).parents[2]
DOCS = PROJECT / "docs"
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def links(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        yield (page.parent / target).resolve() if target else page, anchor


def run_python(code, installation):
    command = [sys.executable, "-c", code]
    done = subprocess.run(
        command, env=installation.environment(), cwd=installation.folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def run_shell(page, folder):
    """Every shell block of the page, as one script, in a folder that stands for the clone."""
    (folder / "examples").symlink_to(PROJECT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-euo", "pipefail", "-c", "\n".join(blocks(page, "sh"))]
    environment = os.environ | {"PATH": path, "CUTLINE_HOME": str(folder / "home")}
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Warning" not in done.stdout + done.stderr


def shape(path):
    with av.open(path) as file:
        video = file.streams.video[0]
        return video.width, video.height, video.frames / video.average_rate


def test_the_tutorial_runs_as_written(tmp_path):
    """It makes the files that it names, with no warning, and its second batch renders one listing."""
    run_shell("tutorial.md", tmp_path)

    made = tmp_path / "tutorial"
    assert (shape(made / "plain.mp4"), shape(made / "branded.mp4")) == ((1080, 1920, 6), (1080, 1920, 10))
    assert (made / "preview.jpg").exists()
    assert {path.stem for path in (made / "videos").glob("*.mp4")} == {"teal", "coral", "set"}
    rows = csv.DictReader((made / "videos/results.csv").read_text("utf-8-sig").splitlines())
    states = {row["reference"]: row["state"] for row in rows}
    assert states == {"teal": "unchanged", "coral": "unchanged", "set": "succeeded"}


def test_the_guide_to_writing_a_template_runs_as_written(tmp_path):
    """Its template gives no warning, and looks the same from the file and from the store."""
    run_shell("how-to/write-a-template.md", tmp_path)

    assert (tmp_path / "frame.png").exists()
    assert (tmp_path / "stored.png").read_bytes() == (tmp_path / "sheet.png").read_bytes()


def test_the_python_example_runs(embedded, photos):
    """As it is written."""
    assert "wrong_price" in run_python(blocks("reference/python.md", "python")[0], embedded)
    assert (embedded.folder / "mug.mp4").exists()


def test_the_example_kind_of_job_runs(embedded):
    """Its `kind.py`, in a package that is installed as a feature, gives a job with stages and a trail."""
    (embedded.folder / "counting").mkdir()
    (embedded.folder / "counting/kind.py").write_text(blocks("how-to/work-on-the-code.md", "python")[0])
    script = """
from cutline.core import registry
registry.install("counting")
from cutline import Cutline
from cutline.core.service.submitting import JobOptions, submit
with Cutline() as it:
    asked = dict(request={}, make_spec=lambda: {"to": 3}, options=JobOptions(), key=None)
    job = it.begin(lambda how: submit(it.backend, it.caller, "count", dispatch=how, **asked), queue=False)
    print(it.wait(job).state, [e.detail["counted"] for e in it.events(job) if e.type == "stage.finished"])
"""
    assert run_python(script, embedded) == "succeeded [3]\n"


@pytest.mark.parametrize("name", ["commands.md", "settings.md"])
def test_a_generated_reference_is_current(name):
    """It is what the code gives today, and describes every option and setting."""
    path = write_reference.FOLDER / name
    text = write_reference.pages()[path]

    assert path.read_text() == text, "Run `make docs`."
    assert [line for line in text.splitlines() if line.endswith("|  |")] == []


def test_links_within_the_project_resolve():
    """To a file, and to a heading in it."""
    for page in PAGES:
        for path, anchor in links(page):
            assert path.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                assert anchor in anchors, f"{page.name} links to {path.name}#{anchor}"


def test_the_index_lists_every_page():
    """So that none is out of a reader's reach."""
    index = DOCS / "README.md"
    assert {path for path, _ in links(index)} | {index} == set(DOCS.rglob("*.md"))
