"""What the command line tells someone who does not know it yet."""

import re

import typer

from cutline.cli.building import every_command
from cutline.cli.main import app
from cutline.core.service.requests import request_lines
from cutline.media.rendering.promo import Scene
from tests.support.factories import create_job


def test_help_shows_what_to_type(capsys):
    """No command shows a Python type, which made a switch look as if it took `true`."""
    shown = {}
    for words, command in every_command(app):
        command.get_help(typer.Context(command))
        shown[words] = capsys.readouterr().out

    odd = re.compile(r"<(bool|str|int|list)|\.\.\.\W\.")  # The second is dots said twice.
    assert [words for words, text in shown.items() if odd.search(text)] == []
    assert re.search(r"--preview +Only draw", shown["render",])
    assert re.search(r"--seconds +N +The video", shown["render",])


def test_another_tenants_job_points_to_the_flag(embedded):
    """Only where no tenant was named."""
    arguments = ("jobs", "show", create_job(embedded.backend, tenant="bank").id)

    assert "add --tenant NAME" in embedded.run(*arguments, expect=1).stderr
    assert "--tenant" not in embedded.run(*arguments, "--tenant", "shop", expect=1).stderr


def test_a_mistyped_batch_is_not_reported_as_free_of_concerns(embedded):
    """It is an error, as for every other command that takes a batch."""
    done = embedded.run("review", "list", "--batch", "batch_0", "--with-concerns", expect=1)

    assert "There is no batch batch_0." in done.stderr


def test_erasing_a_mistyped_tenant_warns(embedded):
    """Erasing the right one does not."""
    create_job(embedded.backend, tenant="acme")

    assert "check the name" in embedded.run("erase", "tenant", "acne", "--yes").stderr
    assert embedded.run("erase", "tenant", "acme", "--yes").stderr == ""


def test_a_scene_is_shown_by_what_was_chosen_for_it():
    """A false stays where it overrides the request."""
    scenes = [Scene(text="Light"), Scene(), Scene(start=1.5, mute=False)]
    request = {"mute": True, "scenes": [scene.model_dump() for scene in scenes]}

    shown = dict(request_lines("promo", request))

    assert shown["scenes"] == '{"text": "Light"}, {}, {"start": 1.5, "mute": false}'
