"""Builds a command only when it is used, since reading its flags can mean loading a request's model."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import partial, wraps
from typing import Any, get_type_hints

from typer import Typer
from typer.core import TyperCommand, TyperGroup
from typer.main import get_command, get_command_name
from typer.models import CommandInfo

from cutline.cli.help import Command, Group
from cutline.terminal.flags import with_flags


class _Unbuilt(TyperCommand):
    """It has only the name and the help, for its group's list of commands."""

    def __init__(self, function: Any, **attributes: Any) -> None:
        super().__init__(**attributes)
        self._function = function

    def build(self) -> Any:
        alone = Typer(add_completion=False)
        settings = dict(self.context_settings)
        register = alone.command(self.name, cls=Command, help=self.help, context_settings=settings)
        register(_with_all_flags(self._function))
        return get_command(alone)

    def make_context(self, *arguments: Any, **more: Any) -> Any:
        return self.build().make_context(*arguments, **more)


def _with_all_flags(function: Callable[..., None]) -> Callable[..., None]:
    """Those of its models, and then the fields of its parameter `cli` (`terminal/session.py`)."""
    command = with_flags(function)
    own = dict(inspect.signature(command).parameters)
    if "cli" not in own:
        return command
    bundle = own.pop("cli").annotation
    hints = get_type_hints(bundle, include_extras=True)
    fields = inspect.signature(bundle).parameters
    shared = {name: field.replace(annotation=hints[name]) for name, field in fields.items()}

    @wraps(command)
    def call(**typed: Any) -> None:
        command(cli=bundle(**{name: typed.pop(name) for name in shared}), **typed)

    parameters = {**own, **shared}
    call.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    call.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return call


def build_on_use(app: Typer) -> None:
    """Call it once, after the last command has been added."""
    app.info.cls = Group
    for position, info in enumerate(app.registered_commands):
        function: Any = info.callback
        app.registered_commands[position] = CommandInfo(
            name=info.name or get_command_name(function.__name__),
            help=info.help or inspect.getdoc(function),
            cls=partial(_Unbuilt, function),  # type: ignore[arg-type]
            context_settings=info.context_settings,
            callback=lambda: None,
        )
    for group in filter(None, (info.typer_instance for info in app.registered_groups)):
        if group.registered_callback and group.registered_callback.callback:
            group.registered_callback.callback = _with_all_flags(_alone(group.registered_callback.callback))
        build_on_use(group)


def _alone(function: Callable[..., None]) -> Callable[..., None]:
    """What a group does by itself. Its options would do nothing before a subcommand, so they are refused."""

    @wraps(function)
    def call(cli: Any, **typed: Any) -> None:
        context = cli.context
        if not context.invoked_subcommand:
            function(cli=cli, **typed)
        elif any(context.get_parameter_source(name).name == "COMMANDLINE" for name in context.params):
            context.fail(f"Put the options after `{context.invoked_subcommand}`.")

    return call


def every_command(app: Typer) -> Iterator[tuple[tuple[str, ...], TyperCommand | TyperGroup]]:
    """Each group and command, fully built, after the words that name it. The root has none."""
    return _walk(get_command(app), ())


def _walk(command: Any, words: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    yield words, command.build() if isinstance(command, _Unbuilt) else command
    for name, inner in getattr(command, "commands", {}).items():
        yield from _walk(inner, (*words, name))
