"""Reading a template that nobody vouches for."""

import pickle

import jsonschema
import pytest
import yaml

from cutline.base.errors import InvalidInput
from cutline.media.rendering.presets import resolve_preset
from cutline.media.rendering.promo import Promo
from cutline.media.rendering.templates.catalog import BUILT_IN, built_in_text, load_template
from cutline.media.rendering.templates.fields import read_fields
from cutline.media.rendering.templates.reading import parse_template, template_schema
from cutline.media.rendering.wording import choose_wording

HEAD = "name: mine\nscenes:\n  - elements:\n"
FIELDS = """
name: mine
fields:
  badge: {max: 5, default: no}
  rate: {type: percent, default: 3.90}
  count: {type: number}
  fee: {type: money}
  tint: {type: color, default: "#0bf"}
  new: {type: boolean, default: false}
scenes: [{elements: [{type: media}]}]
"""


def svg(inside):
    return HEAD + f"      - type: svg\n        svg: '<svg viewBox=\"0 0 9 9\">{inside}</svg>'"


def laughs():
    levels = [f"l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 9)}]" for n in range(1, 10)]
    return "\n".join(["l0: &l0 ha", *levels])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1: wanted a value for name"),
        ("- a list", "line 1: wanted settings"),
        ("name: a\nname: b", "line 2: wanted name once"),
        ("name: a\n---\nname: b", "line 2: wanted one document"),
        ("name: a\nscenes: [\n\t- x", "line 3: wanted YAML"),
        ("name: a\n\x07", "line 2: wanted printable text"),
        ("name: !!python/object/apply:os.getcwd []", "line 1: wanted a plain value, got the tag"),
        ("name: &a [*a]", "line 1: wanted &a to be complete"),
        ("[" * 30 + "]" * 30, "at most 20 levels"),
        ("[" * 30_000, "nesting"),
        (laughs(), "at most 10,000 values"),
        ("a: &a b\nc: [" + "*a, " * 101 + "]", "at most 100 aliases"),
        ("#" * 70_000, "over 64,000 bytes"),
        ("name: café".encode("latin-1"), "not UTF-8"),
        (HEAD + "      - type: video", "line 4: .*wanted a type among 'media'.*got 'video'"),
        (HEAD + "      - type: text\n        text: {title}", "line 5: text: wanted text; put quotes"),
        (HEAD + "      - type: shape\n        color: #fff", "line 5: color: wanted text; put quotes"),
        (HEAD + "      - type: shape\n        colour: red", r"line 5: colour: .*no such .*\(is it color\?\)"),
        (HEAD + "      - type: shape\n        color: red", "line 5: color: wanted .*accent.*got 'red'"),
        (
            HEAD + "      - type: shape\n        color: '{tint}'",
            "line 5: color: wanted tint to be a color field",
        ),
        (HEAD + "      - type: shape\n        width: 9999", "line 5: width: wanted a number up to 4000"),
        (HEAD + "      - type: media\n        zoom: .nan", "line 5: zoom: wanted a valid number"),
        (HEAD + "      - type: media\n        source: /etc/hosts", "line 5: source: wanted 'item'"),
        (HEAD + "      - type: media\n        wide:\n          fit: big", "line 6: fit: wanted 'subject'"),
        (HEAD + "      - type: media\n        when: 1 == 1", "line 5: when: wanted NAME or not NAME"),
        (
            HEAD + "      - {type: text, text: '{title.__class__}'}",
            "line 4: text: wanted a placeholder among",
        ),
        (HEAD + "      - {type: text, text: a, style: big}", "line 4: style: wanted one of headline"),
        (HEAD + "      - {type: shape}\n" * 41, "at most 40 elements"),
        (HEAD + "      - {type: media}\n" * 5, "at most 4 media"),
        (FIELDS.replace("3.90", "high"), "line 5: default: wanted a number"),
        (FIELDS.replace("badge", "price"), "line 4: price: wanted another name"),
        (svg('<image href="photo.png"/>'), "line 5: svg: .*names no other file"),
        (svg('<rect fill="url(paint.svg#a)"/>'), "names no other file"),
        (svg("<script>1</script>"), "it has <script>"),
        (svg('<use href="#a"/>'), "it has <use>"),
        (svg("<g/>" * 100), "at most 100 elements"),
        (svg("<g>"), "well-formed"),
        (svg("&e;").replace("<svg", '<!DOCTYPE a [<!ENTITY e SYSTEM "a.txt">]><svg'), "without entities"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_mistake_is_reported_with_its_line_and_what_was_wanted(content, cause):
    """One message, which names the file and holds no other complaint that follows from it."""
    with pytest.raises(InvalidInput, match=rf"mine\.yaml.*{cause}") as refusal:
        parse_template(content, name="mine.yaml")
    assert "at least 1" not in refusal.value.message


def test_template_saved_by_notepad_reads_the_same():
    """A byte order mark and CRLF change nothing."""
    saved = ("\ufeff" + built_in_text("story").replace("\n", "\r\n")).encode()
    assert parse_template(saved, name="story.yaml") == load_template("story")


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_template_meets_the_json_schema(name):
    """An editor finds nothing wrong with it, but does with a mistake. It can be sent to a child process."""
    document = yaml.safe_load(built_in_text(name))
    jsonschema.validate(document, template_schema())
    document["scenes"][0]["elements"][0]["type"] = "video"
    assert not jsonschema.Draft202012Validator(template_schema()).is_valid(document)
    assert pickle.loads(pickle.dumps(load_template(name))).name == name


def test_fields_are_typed_and_written_for_the_locale():
    """`no` stays a word, a rate keeps its last zero, and an amount is never rounded."""
    promo = Promo(currency="EUR", locale="de_DE", fields={"count": "12000", "fee": "1.795", "new": "Yes"})
    values = choose_wording(promo, resolve_preset("square", {}), parse_template(FIELDS, name="a")).values
    wanted = ["no", "3,90\xa0%", "12.000", "1,795\xa0€", "#0BF", "true"]
    assert [values[name] for name in ("badge", "rate", "count", "fee", "tint", "new")] == wanted


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"bagde": "a"}, "no field 'bagde': its fields are badge, rate"),
        ({"badge": "Brand new"}, "badge: wanted at most 5 characters, got 9"),
        ({"count": "1,000"}, "without thousands separators"),
        ({"rate": "NaN"}, "wanted a number"),
        ({"tint": "blue"}, "#00BDF2"),
        ({"new": "maybe"}, "true or false"),
    ],
)
def test_wrong_field_is_refused(values, cause):
    """The message names the field."""
    with pytest.raises(InvalidInput, match=cause):
        read_fields(parse_template(FIELDS, name="a"), values)
