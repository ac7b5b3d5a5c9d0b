"""Reads a template that nobody vouches for, and reports each mistake with its line."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import islice
from typing import Any

from pydantic import ValidationError

from cutline.base.errors import InvalidInput, TooLarge
from cutline.base.validation import MAX_PROBLEMS_SHOWN, message_of
from cutline.media.rendering.templates import schema
from cutline.media.rendering.templates.document import Document, Location, Mistake
from cutline.media.rendering.templates.fields import read_field
from cutline.media.rendering.templates.schema import (
    AnyElement,
    Group,
    Media,
    Price,
    Template,
    Text,
    every_element,
)
from cutline.media.rendering.templates.values import CONDITIONS, ROLES, SHAPES, placeholders

MAX_TEMPLATE_BYTES = 64_000
MAX_SCENE_ELEMENTS = 40
MAX_SCENE_MEDIA = 4
MAX_REPEATED_SCENES = 3
MAX_GROUP_DEPTH = 5

_PROBLEMS_READ = 100  # Only the first few are shown, and explaining thousands takes seconds.
_Problem = tuple[Location, str]


def parse_template(content: str | bytes, *, name: str) -> Template:
    """The template in *content*, which messages call *name*.

    Raises:
        InvalidInput: It has a mistake, or is past a limit.
    """
    encoded = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    if len(encoded) > MAX_TEMPLATE_BYTES:
        raise TooLarge(f"The template {name} is over {MAX_TEMPLATE_BYTES:,} bytes.")
    try:
        document = Document(encoded.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise _invalid(f"{name} is not UTF-8 text: save it as UTF-8") from None
    except Mistake as mistake:
        raise _invalid(f"{name}, line {mistake.line}: {mistake.problem}") from None
    try:
        template = Template.model_validate(document.data or {})
        problems = list(islice(_problems(template), _PROBLEMS_READ))
    except ValidationError as error:
        problems = list(islice(_explained(error, ()), _PROBLEMS_READ))
    if not problems:
        return template
    lines: dict[Location, str] = {}
    for location, problem in problems:
        line, found = document.find(location)
        setting = next((f"{step[:60]}: " for step in reversed(found) if isinstance(step, str)), "")
        # A list whose only item is wrong is also reported as empty.
        if not any(other[: len(found)] == found != other and "at least 1" in problem for other in lines):
            lines.setdefault(found, f"line {line}: {setting}{problem}")
    raise _invalid(f"{name}, {'; '.join(list(lines.values())[:MAX_PROBLEMS_SHOWN])}")


def template_schema() -> dict[str, Any]:
    """The JSON schema, with which editors complete and check a template."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Template.model_json_schema()}


def _invalid(message: str) -> InvalidInput:
    return InvalidInput(f"The template {message}.", code="invalid_template")


def _explained(error: ValidationError, inside: Location) -> Iterator[_Problem]:
    for problem in error.errors():
        yield (*inside, *problem["loc"]), _wanted(problem)


def _wanted(problem: Mapping[str, Any]) -> str:
    kind, got, last = problem["type"], problem["input"], str((problem["loc"] or [""])[-1])
    if kind in ("missing", "union_tag_not_found"):
        return f"wanted a value for {last if kind == 'missing' else 'type'}"
    if kind == "extra_forbidden":
        models = [
            one for one in vars(schema).values() if isinstance(one, type) and hasattr(one, "model_fields")
        ]
        known = {name for model in models for name in model.model_fields} - {last}
        return "there is no such setting here" + "".join(
            f" (is it {name}?)" for name in get_close_matches(last, known, 1, 0.75)
        )
    if kind == "union_tag_invalid":
        return f"wanted a type among {problem['ctx']['expected_tags']}, got {problem['ctx']['tag'][:40]!r}"
    if kind == "string_type" and not isinstance(got, list):
        return 'wanted text; put quotes around one that starts with { or #, as in "{title}"'
    if kind in ("model_type", "model_attributes_type", "dict_type"):
        return "wanted settings, each as NAME: VALUE"
    message = message_of(problem).replace("valid tuple", "list")
    message = re.sub(r"^\w+ should (be|have)|, unable to .*| after validation", _reworded, message)
    return message + (f", got {got[:40]!r}" if isinstance(got, str) and last != "svg" else "")


def _reworded(match: re.Match[str]) -> str:
    return "wanted" if match[1] else ""


def _problems(template: Template) -> Iterator[_Problem]:
    """What the schema cannot see: names that mean nothing, and the limits on scenes."""
    yield from _in_scenes(template)
    for name, field in template.fields.items():
        if name in (*ROLES, *CONDITIONS):
            yield ("fields", name), "wanted another name, since the request already has this one"
        try:
            read_field(field, field.default)
        except ValueError as error:
            yield ("fields", name, "default"), str(error)
    for name, style in template.styles.items():
        yield from _unknown_colours(template, ("styles", name, "color"), [style.color])
    yield from _unknown_colours(template, ("captions",), [template.captions.color, template.captions.plate])


def _in_scenes(template: Template) -> Iterator[_Problem]:
    if sum(scene.for_each in ("pictures", "rest") for scene in template.scenes) > MAX_REPEATED_SCENES:
        yield ("scenes",), f"wanted at most {MAX_REPEATED_SCENES} repeated scenes"
    if all(scene.optional for scene in template.scenes):
        yield ("scenes",), "wanted one scene that is not optional"
    for number, scene in enumerate(template.scenes):
        here: Location = ("scenes", number)
        yield from _unknown_conditions(template, here, scene.when, item=False)
        yield from _unknown_colours(template, (*here, "background"), scene.background)
        if problems := list(_in_elements(template, (*here, "elements"), scene.elements, 0)):
            yield from problems
            continue
        elements = list(every_element(scene.elements, "tall"))
        if len(elements) > MAX_SCENE_ELEMENTS:
            yield here, f"wanted at most {MAX_SCENE_ELEMENTS} elements in a scene, got {len(elements)}"
        if sum(isinstance(element, Media) for element in elements) > MAX_SCENE_MEDIA:
            yield here, f"wanted at most {MAX_SCENE_MEDIA} media elements in a scene"


def _in_elements(
    template: Template, inside: Location, elements: Sequence[AnyElement], depth: int
) -> Iterator[_Problem]:
    for number, element in enumerate(elements):
        here = (*inside, number)
        yield from _in_element(template, here, element, depth)
        for shape in (shape for shape in SHAPES if getattr(element, shape)):
            for name in {"children", "for_each", *SHAPES} & set(getattr(element, shape)):
                yield (*here, shape, name), "wanted this outside, since it cannot differ by shape"
            try:
                yield from _in_element(template, (*here, shape), element.shaped(shape), depth)
            except ValidationError as error:
                yield from _explained(error, (*here, shape))
        if isinstance(element, Group):
            if depth >= MAX_GROUP_DEPTH:
                yield here, f"wanted groups at most {MAX_GROUP_DEPTH} deep"
            else:
                yield from _in_elements(template, (*here, "children"), element.children, depth + 1)


def _in_element(template: Template, here: Location, element: AnyElement, depth: int) -> Iterator[_Problem]:
    yield from _unknown_conditions(template, here, element.when, item=True)
    for setting in ("color", "to", "plate"):
        yield from _unknown_colours(template, (*here, setting), [getattr(element, setting, None)])
    styles = [*schema.STYLES, *template.styles]
    if (style := getattr(element, "style", None)) and style not in styles:
        yield (*here, "style"), f"wanted one of {', '.join(styles)}, got {style!r}"
    if element.for_each and (not depth or _repeats_inside(element)):
        yield (*here, "for_each"), "wanted it on one element inside a stack or row, with no other inside that"
    if element.hold and depth:
        yield (*here, "hold"), "wanted it on the outermost group"
    yield from _without_effect(here, element, depth)
    if isinstance(element, Text):
        names = [*ROLES, *(name for name, field in template.fields.items() if field.type != "boolean")]
        for name in placeholders(element.text):
            if name not in names:
                yield (*here, "text"), f"wanted a placeholder among {', '.join(names)}, got {{{name[:40]}}}"
        if re.search(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufffe\uffff]", element.text):
            yield (*here, "text"), "wanted printable text, got a control character"


def _repeats_inside(element: AnyElement) -> bool:
    children = element.children if isinstance(element, Group) else ()
    return any(child.for_each or _repeats_inside(child) for child in children)


def _without_effect(here: Location, element: AnyElement, depth: int) -> Iterator[_Problem]:
    """Settings that the schema allows everywhere, but that would do nothing here."""
    if depth and "place" in element.model_fields_set:
        yield (*here, "place"), "wanted it on an outermost element; inside a group, use align or offset"
    if depth and element.height and isinstance(element, Text | Price | Group):
        yield (*here, "height"), "wanted it on the outermost group, which shrinks all its words to fit"
    if element.exit and element.exit.by != "all":
        yield (*here, "exit", "by"), "wanted it only in an entrance, since an element leaves all at once"
    if element.enter and element.enter.after:
        yield (*here, "enter", "after"), "wanted it only in an exit; an entrance takes delay"
    if element.exit and element.exit.after and element.exit.delay:
        yield (*here, "exit", "delay"), "wanted either after or delay, got both"
    is_bare_text = isinstance(element, Text) and element.type == "text" and not element.plate
    parts = ["child"] if isinstance(element, Group) else ["line", "word"] * is_bare_text
    if element.enter and element.enter.by not in ("all", *parts):
        what = "a text on a plate" if isinstance(element, Text) and not parts else f"a {element.type}"
        yield (
            (*here, "enter", "by"),
            f"wanted {' or '.join(('all', *parts))} for {what}, got {element.enter.by!r}",
        )


def _unknown_conditions(
    template: Template, here: Location, conditions: Sequence[str], *, item: bool
) -> Iterator[_Problem]:
    names = [name for name in (*ROLES, *CONDITIONS, *template.fields) if item or not name.startswith("item.")]
    for condition in conditions:
        if condition.removeprefix("not ") not in names:
            yield (
                (*here, "when"),
                f"wanted NAME or not NAME, among {', '.join(names)}, got {condition[:40]!r}",
            )


def _unknown_colours(template: Template, here: Location, colours: Sequence[str | None]) -> Iterator[_Problem]:
    for name in placeholders("".join(filter(None, colours))):
        field = template.fields.get(name)
        if not field or field.type != "color" or not (field.default or field.required):
            yield here, f"wanted {name[:40]} to be a color field that is required or has a default"
