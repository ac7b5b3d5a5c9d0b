"""Reads a brand kit from a TOML file."""

from __future__ import annotations

import os
import tomllib
from pathlib import Path

from cutline.base.errors import InvalidInput, TooLarge
from cutline.base.paths import user_path
from cutline.base.validation import validating
from cutline.media.rendering.promo import BRAND_FILE_FIELDS, Brand

MAX_KIT_BYTES = 64_000
MAX_FILE_BYTES = {"logo": 20_000_000, "font": 50_000_000, "music": 100_000_000}


def load_brand_kit(path: Path) -> tuple[Brand, dict[str, Path]]:
    """Return the kit's brand, without file ids, and its local files by field (`logo`, `font`, `music`).

    The kit names its files relative to its own folder.
    """
    path = user_path(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_KIT_BYTES + 1)
        if len(content) > MAX_KIT_BYTES:
            raise TooLarge(f"The brand kit {path} is over {MAX_KIT_BYTES:,} bytes.")
        fields = tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise InvalidInput(f"Cannot read the brand kit {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInput(f"The brand kit {path} is not UTF-8 text: save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"The brand kit {path} is not valid TOML: {error}.") from None
    if not fields:
        raise InvalidInput(f"The brand kit {path} is empty: wanted fields such as color or logo.")
    files = {field: _locate(path, field, fields.pop(field)) for field in BRAND_FILE_FIELDS if field in fields}
    with validating(f"brand kit {path}"):
        return Brand.model_validate(fields), files


def _locate(kit: Path, field: str, name: object) -> Path:
    if not isinstance(name, str):
        raise InvalidInput(f"The brand kit {kit}: wanted a file name for {field}, got {name!r}.")
    path = kit.parent / os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    if not os.path.isfile(path):  # noqa: PTH113 (and for a name that is too long)
        raise InvalidInput(f"The brand kit {kit}: its {field} {path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES[field]:
        raise TooLarge(f"The brand kit {kit}: its {field} {path} is over {MAX_FILE_BYTES[field]:,} bytes.")
    return path
