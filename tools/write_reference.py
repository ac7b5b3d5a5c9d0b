"""Writes the command and settings references from the code: python tools/write_reference.py"""

import json
import re
from pathlib import Path
from typing import Annotated, get_args, get_origin

import typer
from pydantic import BaseModel, ByteSize, SecretStr, TypeAdapter
from pydantic_core import PydanticUndefined, to_jsonable_python

from cutline.cli.building import every_command
from cutline.cli.help import value_name
from cutline.cli.main import app
from cutline.core.settings import Settings
from cutline.media.rendering.presets import Preset

FOLDER = Path(__file__).parents[1] / "docs/reference"
NOTICE = "<!-- Written by tools/write_reference.py. Change the code, then run `make docs`. -->"

COMMANDS_OPENING = """\
# Commands

Every command has `--help`. With `--json`, standard output is one JSON document, and progress goes to standard
error; an error is then `{"error": {"code", "message"}}`. `--tenant` names the tenant to act for, which is
`default` unless a command says otherwise. Both may also stand before the command's name.

| Exit code | 0 | 1 | 2 | 3 | 4 | 130 |
|---|---|---|---|---|---|---|
| Means | Success | Failed | Bad usage | Cancelled | Timed out | Cancelled by Ctrl-C |

Batches have [exit codes of their own](batches.md#exit-codes)."""

# The opening explains these, so each command only names them.
SHARED_OPTIONS = [
    ["`--tenant NAME`", "The tenant to act for. Default: `default`."],
    ["`--json`", "Print one JSON document."],
]

SETTINGS_OPENING = """\
# Settings

No setting is required. Flags win over the environment, which wins over the TOML file at `CUTLINE_CONFIG`, by
default `./cutline.toml`. An unknown key in the file is an error.

```toml
lease_seconds = 30
fetch_allow = ["images.internal", "10.20.0.0/16"]

[retention]
outputs_days = 365
sources_days = "forever"
```

A setting's variable is its name in capitals after `CUTLINE_`, with two underscores after a table's name:
`CUTLINE_LEASE_SECONDS`, `CUTLINE_DELIVERY__WIDTHS=400,800`. Give all servers and workers the same values. The
database [remembers](../explanation/remembered-settings.md) those whose absence could destroy something.

## Top level"""

# A preset is checked only once it has been laid over the built-in one, so its annotation is a plain dict.
MODELS = {"presets": dict[str, Preset]}
NOT_SETTINGS = {"presets.NAME.name"}


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def one_line(text):
    return " ".join((text or "").split())


def parameter_row(parameter, context):
    if parameter.param_type_name == "argument":
        name = (parameter.metavar or parameter.name.upper()) + ("..." if parameter.nargs == -1 else "")
    else:
        name = ", ".join([*parameter.opts, *parameter.secondary_opts])
        name += "" if parameter.is_flag else f" {value_name(parameter, context)}"
    notes = [one_line(parameter.help)]
    if parameter.required:
        notes.append("Required." if parameter.param_type_name == "option" else "")
    elif isinstance(parameter.show_default, str):
        notes.append(f"Default: `{parameter.show_default}`.")
    elif parameter.default not in (None, "", [], ()) and parameter.default is not False:
        notes.append(f"Default: `{parameter.default}`." if parameter.show_default else "")
    return [f"`{name}`", " ".join(filter(None, notes))]


def commands_page():
    commands = {" ".join(("cutline", *words)): command for words, command in every_command(app)}
    links = (f"[{path.split()[1]}](#{path.replace(' ', '-')})" for path in commands if path.count(" ") == 1)
    parts = [NOTICE, COMMANDS_OPENING, " · ".join(links)]
    for path, command in commands.items():
        context = typer.Context(command)
        parts += [f"{'###' if path.count(' ') > 1 else '##'} {path}", one_line(command.help)]
        parameters = sorted(command.params, key=lambda each: each.param_type_name != "argument")
        rows = [parameter_row(each, context) for each in parameters if not each.hidden]
        if own := [row for row in rows if row not in SHARED_OPTIONS]:
            parts.append(table(["Argument or option", "Meaning"], own))
        if shared := [row[0] for row in rows if row in SHARED_OPTIONS]:
            parts.append(f"It {'also ' if own else ''}takes {' and '.join(shared)}.")
    return "\n\n".join(parts) + "\n"


def inner_table(annotation):
    """The model of a setting that is itself a table, and what that adds to the table's name."""
    if get_origin(annotation) is Annotated:
        return inner_table(get_args(annotation)[0])
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, BaseModel):
            return candidate, ".NAME" if get_origin(annotation) is dict else ""
    return None, ""


def default_of(value):
    """As it is written in the file. A computed default, such as the home, differs between machines."""
    if value is None or value is PydanticUndefined or isinstance(value, SecretStr):
        return ""
    if isinstance(value, ByteSize):
        return f'`"{value.human_readable(decimal=True, separator=" ").replace(".0 ", " ")}"`'
    value = to_jsonable_python(value)
    if type(value) in (int, float) and value == int(value):
        return f"`{int(value):_}`" if value >= 10_000 else f"`{int(value)}`"
    return f"`{json.dumps(value)}`"


def choices_of(field):
    schema = TypeAdapter(field.annotation).json_schema()
    found = re.search(r'"enum": (\[.*?\])', json.dumps(schema))
    return f" Choices: {', '.join(f'`{choice}`' for choice in json.loads(found[1]))}." if found else ""


def settings_sections(model, defaults, path, seen):
    """The model's own keys, then each table inside it. Keys that repeat an earlier table refer to it."""
    rows, tables = [], []
    for name, field in model.model_fields.items():
        key = f"{path}.{name}".lstrip(".")
        default = getattr(defaults, name, field.default)
        inner, suffix = inner_table(MODELS.get(key, field.annotation))
        if inner:
            tables.append((key + suffix, field, inner, default if isinstance(default, BaseModel) else None))
        elif key not in NOT_SETTINGS:
            description = field.description or inherited_description(model, name)
            row = (f"`{name}`", default_of(default), description and description + choices_of(field))
            rows.append(row)
    if same := next((other for other, theirs in seen.items() if set(theirs) <= set(rows)), None):
        rows = [row for row in rows if row not in seen[same]]
        yield f"It has the keys and defaults of `[{same}]`{', and:' if rows else '.'}"
    if rows:
        seen[path] = rows
        yield table(["Setting", "Default", "Meaning"], rows)
    for key, field, inner, default in tables:
        yield f"{'###' if path else '##'} [{key}]"
        yield one_line(field.description or (inner.__doc__ or "").partition("\n\n")[0])
        yield from settings_sections(inner, default, key, seen)


def inherited_description(model, name):
    fields = (base.model_fields.get(name) for base in model.__mro__ if issubclass(base, BaseModel))
    return next((field.description for field in fields if field and field.description), "")


def settings_page():
    return "\n\n".join([NOTICE, SETTINGS_OPENING, *settings_sections(Settings, None, "", {})]) + "\n"


def pages():
    return {FOLDER / "commands.md": commands_page(), FOLDER / "settings.md": settings_page()}


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, encoding="utf-8")
