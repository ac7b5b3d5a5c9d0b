"""Puts a request into one model's own names and spellings, or refuses it before anything is bought.

Providers ignore an input that a model does not know, and charge for the clip all the same.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from cutline.base.aspect import has_aspect
from cutline.base.errors import InvalidInput
from cutline.base.warning import ResultWarning
from cutline.providers.protocol import Call, Order, fingerprint_of
from cutline.providers.request import ClipRequest
from cutline.providers.schema import Input, Schema, published
from cutline.providers.settings import InputNames, ProviderSettings

# What models call each input, the surest name first. Reference and last-frame images are no first frame.
KNOWN_NAMES = {
    "prompt": "prompt promptText text_prompt",
    "model": "",
    "seconds": "duration seconds duration_seconds",
    "aspect": "aspect_ratio ratio aspect size",
    "audio": "generate_audio audio with_audio enable_audio generate_audio_switch sound",
    "image": "start_image start_image_url first_frame_image first_frame_image_url first_frame_url "
    "first_frame image image_url input_image input_image_url input_reference",
}
# Where a model has several sizes of one shape, larger ones cost more.
USUAL_SHORT_SIDE = 720
MAX_QUOTE_LENGTH = 60

_SECONDS = re.compile(r"(\d{1,5}(?:\.\d+)?) ?s?", re.ASCII)
_SHAPE = re.compile(r"([1-9]\d{0,4}(?:\.\d+)?) ?[:x*] ?([1-9]\d{0,4}(?:\.\d+)?)", re.ASCII)
_ANYTHING = Input()
# For a model that publishes no schema. Models differ too much in their name for the image to guess it.
_USUAL = InputNames(prompt="prompt", seconds="duration", aspect="aspect_ratio", audio="generate_audio")


class NoPlace(InvalidInput):
    """The model cannot take something that was asked for."""

    code = "unsupported_input"


class ModelInputs:
    """*values* is the request as *model* wants it. Without a *schema*, the names are the *defaults*.

    The job's options may respell length, shape and sound, but never replace the model, prompt or image: those
    are what the settings permitted and the record shows.

    Raises:
        InvalidInput: Something in the request would be ignored or refused.
    """

    def __init__(
        self,
        request: ClipRequest,
        image: str | None,
        settings: ProviderSettings,
        *,
        model: str | None,
        defaults: InputNames,
        schema: Schema | None,
    ) -> None:
        self._request, self._has_image, self._schema = request, image is not None, schema
        self._model, self._who = model, model or request.provider
        self._own = settings.for_model(model)
        self._defaults = defaults
        self.warnings: list[ResultWarning] = []
        self.values: dict[str, Any] = {}

        if schema is None and settings.type != "generic" and self._own == settings.for_model(None):
            message = f"The inputs of {self._who} are not known, so the usual ones are sent, unchecked."
            self._warn("inputs_unchecked", message)
        self._add_options()
        for field, value in (("model", model), ("prompt", request.prompt), ("image", image)):
            self._add_fixed(field, value)
        self._add_respellable("seconds", request.seconds, self._spell_seconds)
        self._add_respellable("aspect", request.aspect, self._spell_aspect)
        self._add_respellable("audio", request.audio, lambda _, audio: audio)
        for name in schema.required if schema else ():
            if name not in self.values:
                own = next((field for field in KNOWN_NAMES if self._name(field) == name), None)
                wanted = f"the job's {own}" if own else f"the option {name} ({self._input(name)})"
                raise NoPlace(f"{self._who} needs {wanted}.")

    def order(self, path: str, body: dict[str, Any] | None = None) -> Order:
        """*body* is for a provider that wraps the values."""
        return Order(
            model=self._model,
            path=path,
            body=body or self.values,
            fingerprint=fingerprint_of(self.values),
            warnings=tuple(self.warnings),
        )

    def _add_options(self) -> None:
        for name, value in (self._own.options | self._request.options).items():
            if not (self._schema and self._schema.complete):
                self.values[name] = value
            elif name in self._schema.inputs:
                # On a command line, 5 and "5" look the same.
                self.values[name] = self._first_taken(
                    name, value, *[str(value)] * isinstance(value, int | float)
                )
            elif name in self._request.options:
                raise NoPlace(f"{self._who} has no input {name!r}. {self._its_inputs()}")
            else:
                self._warn(
                    "option_left_out", f"{self._who} has no input {name!r}, so that setting was left out."
                )

    def _add_fixed(self, field: str, value: str | None) -> None:
        name = self._name(field)
        if name in self._request.options and (value or field != "image"):
            raise InvalidInput(f"The option {name!r} is not allowed: give it as the job's own field.")
        if name and value:
            if not self._input(name).takes(value):
                got = f"{len(value):,} characters"
                raise NoPlace(f"As its {field}, {self._who} takes {self._input(name)}; got {got}.")
            self.values[name] = value
        elif value and field != "model":
            raise self._no_place(field)

    def _add_respellable(self, field: str, value: Any, spell: Callable[[str, Any], Any]) -> None:
        if value is None:
            return
        if not (name := self._name(field)):
            if field == "aspect" and self._has_image:
                return  # Such a model takes its shape from the first frame, which is cut to it.
            if name is None:
                raise self._no_place(field)
            self._warn("input_left_out", f"The settings leave {field} out of what is sent to {self._who}.")
        elif name in self._request.options:
            if self._schema and _contradicts(field, value, said := self._request.options[name]):
                raise NoPlace(f"The option {name}={said} contradicts the job's {field}, {value}.")
        elif (spelled := spell(name, value)) is not None:
            self.values[name] = spelled

    def _spell_seconds(self, name: str, seconds: float) -> Any:
        number = int(seconds) if seconds.is_integer() else seconds
        if self._own.seconds:
            return self._first_taken(
                name, number, str(number), f"{number}s", of=Input(choices=self._own.seconds)
            )
        return self._first_taken(name, number, str(number), f"{number}s")

    def _spell_aspect(self, name: str, aspect: str) -> Any:
        takes = Input(choices=self._own.aspects) if self._own.aspects else self._input(name)
        shapes = {choice: sides for choice in map(str, takes.choices) if (sides := _sides(choice))}
        if not shapes and takes.choices and self._has_image:
            return None  # All its choices follow the first frame.

        def distance(choice: str) -> tuple[bool, float]:
            return shapes[choice] != _sides(aspect), abs(min(shapes[choice]) - USUAL_SHORT_SIDE)

        fitting = sorted((choice for choice in shapes if has_aspect(*shapes[choice], aspect)), key=distance)
        return self._first_taken(name, *fitting, aspect, of=takes)

    def _first_taken(self, name: str, *spellings: Any, of: Input | None = None) -> Any:
        takes = of or self._input(name)
        for spelling in spellings:
            if takes.takes(spelling):
                return spelling
        got = json.dumps(spellings[0], ensure_ascii=False)[:MAX_QUOTE_LENGTH]
        raise NoPlace(f"As its {name}, {self._who} takes {takes}; got {got}.")

    def _name(self, field: str) -> str | None:
        """None if the model has no such input, and "" if the settings leave it out."""
        chosen: str | None = getattr(self._own.inputs, field)
        usual: str | None = getattr(self._defaults, field)
        if self._schema is None:
            return usual if chosen is None else chosen
        if chosen == "" or (chosen and (chosen in self._schema.inputs or not self._schema.complete)):
            return chosen
        for name in (*KNOWN_NAMES[field].split(), usual or ""):
            if name in self._schema.inputs and _can_be(field, name, self._schema.inputs[name]):
                return name
        return None

    def _input(self, name: str) -> Input:
        return self._schema.inputs.get(name, _ANYTHING) if self._schema else _ANYTHING

    def _no_place(self, field: str) -> NoPlace:
        table = f"[providers.{self._request.provider}.per_model.{json.dumps(self._who)}]"
        setting = f'inputs.{field} = "NAME" in {table}'
        if getattr(self._own.inputs, field) == "":
            return NoPlace(f"The settings say that {self._who} takes no {field}.")
        if self._schema is None:
            return NoPlace(
                f"{self._request.provider} publishes no inputs for {self._who}, so its {field} might be "
                f"ignored. Check the model's name, or set {setting}."
            )
        return NoPlace(
            f"{self._who} has no input for the job's {field}. {self._its_inputs()}"
            f"Leave it out, choose another model, or name the input with {setting}."
        )

    def _its_inputs(self) -> str:
        return (
            f"It takes {', '.join(self._schema.inputs)}. " if self._schema and self._schema.complete else ""
        )

    def _warn(self, code: str, message: str) -> None:
        self.warnings.append(ResultWarning(code=code, message=message))


def published_inputs(
    request: ClipRequest,
    image: str | None,
    settings: ProviderSettings,
    model: str,
    read: Callable[[str, Call], Schema | None],
    call: Call | None,
) -> ModelInputs:
    """By the schema that *read* fetches. Without a *call* there is none, and so no place for the image."""
    schema = published((settings.url, model), lambda: read(model, call), call) if call else None
    return ModelInputs(
        request, image if call else None, settings, model=model, defaults=_USUAL, schema=schema
    )


def _can_be(field: str, name: str, takes: Input) -> bool:
    """A name alone can mislead: one model's `audio` is a switch, and another's is a file."""
    if field == "audio":
        return takes.takes(True)
    if field == "aspect":
        return name != "size" or any(_sides(str(choice)) for choice in takes.choices)
    return field == "seconds" or takes.takes("text")


def _contradicts(field: str, value: Any, said: Any) -> bool:
    """The clip would be paid for, and then fail its check."""
    if field == "seconds":
        return bool((match := _SECONDS.fullmatch(str(said))) and float(match[1]) != value)
    if field == "aspect":
        return bool((sides := _sides(str(said))) and not has_aspect(*sides, value))
    return isinstance(said, bool) and said != value


def _sides(shape: str) -> tuple[float, float] | None:
    return (float(match[1]), float(match[2])) if (match := _SHAPE.fullmatch(shape)) else None
