"""Ids, actors, and the forms of the short strings that callers supply."""

from __future__ import annotations

import secrets
import time
from typing import Annotated

from pydantic import StringConstraints

from cutline.base.validation import NO_NUL, worded

DEFAULT_TENANT = "default"

POLICY_ACTOR = "policy"
SYSTEM_ACTOR = "system"

# A tenant's name is a storage prefix, so it must be the same on file systems that ignore case.
Tenant = Annotated[
    str,
    StringConstraints(
        pattern=worded(
            r"^[a-z0-9][a-z0-9_.-]{0,62}$", "up to 63 of a-z, 0-9, _, . and -, with a letter or digit first"
        )
    ),
]
ReasonCode = Annotated[
    str,
    StringConstraints(
        pattern=worded(r"^[a-z0-9_]{1,40}$", "a code of 1 to 40 of a-z, 0-9 and _, such as wrong_price")
    ),
]
RecordId = Annotated[
    str,
    StringConstraints(pattern=worded(r"^[A-Za-z0-9_-]{1,64}$", "an id of 1 to 64 of A-Z, a-z, 0-9, - and _")),
]

ShortText = Annotated[str, StringConstraints(min_length=1, max_length=255, pattern=NO_NUL)]
Note = Annotated[str, StringConstraints(max_length=1000, pattern=NO_NUL)]


def tenant_flag(tenant: str) -> str:
    """What a command that a message suggests must end in, to find that tenant's records."""
    return "" if tenant == DEFAULT_TENANT else f" --tenant {tenant}"


def new_id(prefix: str) -> str:
    """A unique id that sorts by the time when it was made."""
    return f"{prefix}_{time.time_ns() // 1000:013x}{secrets.token_hex(5)}"
