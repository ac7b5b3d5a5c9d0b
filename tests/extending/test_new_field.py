"""A request field is declared once, and the command line, HTTP, Python and batches take it from there."""

import json
import subprocess
import sys

from tests.support.api import post_job, problem, served
from tests.support.installation import TINY, TINY_FLAGS

PYTHON = f"""
from cutline import Cutline

with Cutline() as cutline:
    print(cutline.submit("photos", queue=True, mood_level=3, **{TINY}).request["mood_level"])
    [item] = cutline.batch("feed.csv", mood_level=4, **{TINY}).items
    print(cutline.get(item.job_id).request["mood_level"])
"""


def test_one_line_adds_a_field_to_every_way_in(package, embedded, photos):
    """With its help, its default and its limits. A batch renders a listing again when the field changes."""
    model, anchor = package / "media" / "rendering" / "promo.py", '    help_panel: ClassVar = "Look"\n'
    line = '    mood_level: int = Field(1, le=9, description="Cheer.")\n'
    model.write_text(model.read_text().replace(anchor, anchor + line))
    (embedded.folder / "feed.csv").write_text(f"id,title,image\n1,Mug,{min(photos.iterdir())}\n")

    assert "Cheer." in embedded.run("render", "--help").stdout
    assert embedded.json("render", photos, *TINY_FLAGS, "--mood-level", 2)["request"]["mood_level"] == 2
    assert "mood_level" in embedded.run("render", photos, "--mood-level", 10, expect=2).stderr

    python = [sys.executable, "-c", PYTHON]
    printed = subprocess.check_output(python, env=embedded.environment(), cwd=embedded.folder, text=True)
    assert printed.split() == ["3", "4"]

    [item] = embedded.json("batch", "run", "feed.csv", *TINY_FLAGS, "--mood-level", 5)["items"]
    assert embedded.job(item["job_id"]).spec["promo"]["mood_level"] == 5

    with served(embedded, workers=0) as api:
        assert post_job(api.admin).json()["request"]["mood_level"] == 1
        assert post_job(api.admin, mood_level=6).json()["request"]["mood_level"] == 6
        problem(post_job(api.admin, mood_level=10), 422)
        feed = {"file": ("feed.csv", b"id,title,image\n2,Jug,http://127.0.0.1/jug.jpg\n")}
        for level, status in ((7, 202), (10, 422)):
            options = {"options": json.dumps({"mood_level": level, **TINY})}
            assert api.admin.post("/v1/batches", files=feed, data=options).status_code == status
