"""Each request is built from what its model takes, and refused if something in it has no place."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cutline.base.aspect import has_aspect
from cutline.base.errors import InvalidInput
from cutline.providers.runway import known_models
from tests.providers.test_conformance import CALL, IMAGE, adapter, ask, buy, failure
from tests.support.providers import FAKES, FakeGeneric, FakeRunway, model_takes, runway_fields
from tests.support.web import Reply


@pytest.fixture(params=["replicate", "fal"])
def server(request):
    with FAKES[request.param]() as server:
        yield server


def sent(server, image=None, settings=None, **fields):
    server.jobs.clear()
    buy(adapter(server, **settings or {}), image, **fields)
    return {name: value for name, value in server.only_job.inputs.items() if not name.startswith("prompt")}


def choice(*values):
    return {"type": "string" if isinstance(values[0], str) else "integer", "enum": values}


@pytest.mark.parametrize(
    "name", ["start_image", "first_frame_image", "start_image_url", "image_url", "image"]
)
def test_first_frame_goes_under_the_models_name(server, name):
    """Never under that of a last frame or a reference, nor a name that the settings give for other models."""
    server.takes = {"end_image": {"type": "string"}, "subject_reference": {"type": "string"}} | model_takes(
        name
    )
    assert sent(server, IMAGE, {"inputs": {"image": "picture"}}) == {name: IMAGE}


@pytest.mark.parametrize(
    ("duration", "spelled"),
    [
        (choice("5", "8"), "8"),
        (choice("4s", "8s"), "8s"),
        (choice(4, 8), 8),
        ({"type": "number", "minimum": 1, "maximum": 8}, 8),
        ({"type": "string"}, "8"),
        ({"anyOf": [choice("auto", "8"), {"type": "null"}]}, "8"),
        ({"anyOf": [{"type": "integer"}, {"const": "auto"}]}, 8),
    ],
)
def test_length_is_spelled_as_the_model_wants(server, duration, spelled):
    """A number, a string of it, or that with a unit."""
    server.takes = model_takes("image", duration=duration)
    assert sent(server, seconds=8) == {"duration": spelled}


@pytest.mark.parametrize(
    ("takes", "aspect", "image", "expected"),
    [
        ({}, "1080x1920", None, {"aspect_ratio": "9:16"}),
        ({"aspect_ratio": None, "size": choice("1920*1080", "1280*720")}, "16:9", None, {"size": "1280*720"}),
        ({"aspect_ratio": choice("1920x1080", "1280x720")}, "1920:1080", None, {"aspect_ratio": "1920x1080"}),
        ({"aspect_ratio": None}, "4:5", IMAGE, {"image": IMAGE}),
        ({"aspect_ratio": choice("auto")}, "4:5", IMAGE, {"image": IMAGE}),
    ],
)
def test_shape_is_one_of_the_models_own(server, takes, aspect, image, expected):
    """The size that was named, else the one nearest 720p, else left to the first frame."""
    server.takes = model_takes("image", **takes)
    assert sent(server, image, aspect=aspect) == expected


@pytest.mark.parametrize(
    ("takes", "asked", "said"),
    [
        ({"image": None}, {"image": IMAGE}, "no input for the job's image. It takes prompt, duration"),
        ({"image": {"type": "array"}}, {"image": IMAGE}, "no input for the job's image"),
        ({"duration": None}, {"seconds": 5}, "no input for the job's seconds"),
        ({"duration": choice("5", "10")}, {"seconds": 7}, "takes 5, 10; got 7"),
        ({"duration": {"type": "integer", "maximum": 12}}, {"seconds": 13}, r"any integer \(at most 12\)"),
        ({}, {"seconds": 4.5}, "any integer; got 4.5"),
        ({}, {"aspect": "4:5", "image": IMAGE}, "takes 16:9, 9:16, 1:1"),
        ({"aspect_ratio": None, "size": {"type": "integer"}}, {"aspect": "1:1"}, "the job's aspect"),
        ({"generate_audio": None, "audio": {"type": "string"}}, {"audio": True}, "the job's audio"),
        ({"prompt": {"type": "string", "maxLength": 5}}, {}, "up to 5 characters.*got 14"),
        ({}, {"options": {"sead": 1}}, "no input 'sead'"),
        ({}, {"options": {"seed": "many"}}, 'any integer; got "many"'),
        ({}, {"seconds": 5, "options": {"duration": 10}}, "contradicts"),
        ({}, {"image": IMAGE, "options": {"image": "another"}}, "not allowed"),
    ],
)
def test_input_without_a_place_is_refused_before_buying(server, takes, asked, said):
    """The message says what the model does take."""
    server.takes = model_takes("image") | takes
    server.takes = {name: each for name, each in server.takes.items() if each}
    with pytest.raises(InvalidInput, match=said):
        sent(server, **asked)
    assert server.jobs == {}


def test_required_input_is_asked_for(server):
    """By the job's own name for it, if it has one. An input with a default is not missing."""
    server.required = ("duration", "seed", next(name for name in server.takes if "image" in name))
    with pytest.raises(InvalidInput, match="needs the option seed"):
        sent(server)
    with pytest.raises(InvalidInput, match="needs the job's image"):
        sent(server, options={"seed": 1})


def test_options_suit_the_model(server):
    """A number becomes the string that is wanted; a default from the settings that has no place warns."""
    server.takes = model_takes("image", duration=choice("5", "10"))
    assert sent(server, options={"duration": 5}, seconds=5) == {"duration": "5"}
    order = adapter(server, options={"cfg": 1}).order(ask(), None, CALL)
    assert ([warning.code for warning in order.warnings], "cfg" in str(order.body)) == (
        ["option_left_out"],
        False,
    )


@pytest.mark.parametrize("answer", [Reply(status=404), Reply(json={"latest_version": None, "models": []})])
def test_without_a_schema_the_settings_speak(server, answer):
    """The image's name is never guessed."""
    server.always["schema"] = answer
    with pytest.raises(InvalidInput, match=r"inputs\.image"):
        sent(server, IMAGE)
    assert [each.code for each in adapter(server).order(ask(), None, CALL).warnings] == ["inputs_unchecked"]
    own = {"inputs": {"image": "opening"}, "seconds": ["5s"], "aspects": ["720x1280"], "options": {"cfg": 1}}
    settings = {"per_model": {server.model: own, "acme/other": {"options": {"no": 1}}}}
    assert sent(server, IMAGE, settings, seconds=5, aspect="9:16") == {
        "opening": IMAGE,
        "duration": "5s",
        "aspect_ratio": "720x1280",
        "cfg": 1,
    }


@pytest.mark.parametrize("fault", [Reply(status=503), Reply(status=429), Reply(body=b"<html>")])
def test_schema_that_is_down_is_not_taken_for_none(server, fault):
    """Nothing is bought on a guess, and a burst then asks for it once."""
    server.faults["schema"] += [fault]
    assert (failure(sent, server).retryable, server.jobs) == (True, {})
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(buy, [adapter(server)] * 8))
    assert len(server.calls["schema"]) == 2


def test_schema_that_refers_to_itself_is_read(server):
    """It cannot hang a worker."""
    loop = {
        "anyOf": [
            {"$ref": f"#/components/schemas/{name}"}
            for name in ("Input.properties.style", "MoverInput.properties.style")
        ]
    }
    server.takes = model_takes("image", style=loop)
    assert sent(server, options={"style": 1}) == {"style": 1}


def test_input_that_the_settings_leave_out_warns():
    """An image is never left out."""
    with FakeGeneric() as server:
        provider = adapter(server, inputs={"seconds": "", "image": ""})
        assert [warning.code for warning in provider.order(ask(seconds=5)).warnings] == ["input_left_out"]
        with pytest.raises(InvalidInput, match="takes no image"):
            provider.order(ask(), IMAGE)


@pytest.mark.parametrize("source", ["text", "image"])
def test_runway_table_agrees_with_the_sdk(source):
    """Every model's ratios, lengths and sound; and its plainest request is valid, as is an upright one."""
    image = IMAGE if source == "image" else None
    assert {model for model, row in known_models().items() if source in row} == set(runway_fields(source))
    with FakeRunway() as server:
        for model, fields in runway_fields(source).items():
            row, ratios = known_models()[model], fields.get("ratio", (0, ()))[1]
            assert set(row[source].split()) == {ratio for ratio in ratios if ":" in ratio}
            assert row.get("audio", False) == ("audio" in fields)
            assert fields["duration"][1] in (None, tuple(row.get("seconds", ())))
            sent(server, image, model=model)
            if row[source]:
                ratio = sent(server, image, model=model, aspect="9:16")["ratio"]
                assert has_aspect(*map(int, ratio.split(":")), "9:16")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"aspect": "1:1"}, "takes 1280:720, 720:1280"),
        ({"audio": True}, "no input for the job's audio"),
        ({"model": "veo3.1", "seconds": 5}, "takes 4, 6, 8"),
        ({"model": "gen4_turbo"}, "needs the job's image"),
        ({"prompt": "a" * 1001}, "up to 1000 characters"),
    ],
)
def test_runway_request_is_refused_by_the_table(asked, said):
    """Without a call."""
    with FakeRunway() as server, pytest.raises(InvalidInput, match=said):
        adapter(server).order(ask(**asked))


def test_runway_warns_of_a_shape_that_it_chose_and_shows_each_issue():
    """Its own message says only that validation failed."""
    with FakeRunway() as server:
        assert [warning.code for warning in adapter(server).order(ask(), IMAGE).warnings] == ["aspect_chosen"]
        message = failure(sent, server, options={"sead": 1, "outputFormat": "gif"}).message
        assert 'Validation of body failed: Unrecognized key: "sead"; outputFormat: Invalid option' in message
