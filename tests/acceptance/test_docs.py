"""The manual's example runs, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2]


def test_the_python_example_runs(embedded, photos):
    """As it is written."""
    example = re.search(r"```python\n(.*?)```", (PROJECT / "docs/python.md").read_text(), re.DOTALL)[1]

    done = subprocess.run(
        [sys.executable, "-c", example], env=embedded.environment(), cwd=embedded.folder, capture_output=True
    )

    assert (done.returncode, done.stderr) == (0, b"")
    assert b"wrong_price" in done.stdout
    assert (embedded.folder / "mug.mp4").exists()


def test_links_within_the_project_resolve():
    """To a file, and to a heading in it."""
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], page.name
