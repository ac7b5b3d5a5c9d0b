"""A text of the wrong form is refused in words."""

import ast
from pathlib import Path

import pytest

import cutline
from cutline.base.errors import InvalidInput
from cutline.core.settings import load_settings
from cutline.media.rendering.templates.reading import parse_template
from tests.support.api import post_job, problem


@pytest.mark.parametrize("table", ["links", "delivery"])
def test_an_address_with_no_scheme_is_told_to_have_one(table):
    """The message names the setting, and its example is accepted."""
    wanted = (
        f"{table}.public_url: wanted an address that starts with https:// or http://, such as https://cdn"
    )
    with pytest.raises(InvalidInput, match=wanted):
        load_settings(**{table: {"public_url": "cdn.example.com"}})
    load_settings(**{table: {"public_url": "https://cdn.example.com"}})


def test_requests_and_templates_are_refused_in_words(api):
    """In the summary and for the field."""
    answer = post_job(api.admin, preset="9:16")
    problem(answer, 422)
    assert answer.text.count("wanted a preset's name, such as vertical") == 2
    with pytest.raises(InvalidInput, match=r"name: wanted a name of up to 40 .*, got 'my design'"):
        parse_template("name: my design", name="mine.yaml")


def test_every_pattern_has_words():
    """It is a call of `worded`, or a constant that is one."""
    sources = [path.read_text() for path in Path(cutline.__file__).parent.rglob("*.py")]
    trees = [ast.parse(text) for text in sources if "pattern=" in text or "worded(" in text]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    constants = {
        ast.unparse(node.targets[0])
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith("worded(")
    }
    given = {ast.unparse(one.value) for one in nodes if isinstance(one, ast.keyword) and one.arg == "pattern"}
    assert {one for one in given if not one.startswith("worded(")} == constants
