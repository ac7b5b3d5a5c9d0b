"""Reading a multipart upload, and refusing one that is too large as soon as its name is known."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from cutline.base.errors import InvalidInput
from cutline.core.service.uploads import upload_name, upload_too_large

MEDIA_TYPE = "multipart/form-data"
FIELD = "file"
MAX_OTHER_FIELDS = 16
MAX_OTHER_FIELD_BYTES = 700_000  # A clip's own vocabulary.
FRAMING_BYTES = 1_000_000  # More than boundaries, headers and other fields add to the file.

_FILE_SCHEMA = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}


def openapi_form(**texts: str) -> dict[str, Any]:
    """A route's `openapi_extra`. *texts* describe the form's fields beside the file."""
    others = {name: {"type": "string", "description": text} for name, text in texts.items()}
    schema = {"type": "object", "required": [FIELD], "properties": {FIELD: _FILE_SCHEMA, **others}}
    return {"requestBody": {"required": True, "content": {MEDIA_TYPE: {"schema": schema}}}}


class _LimitedParser(MultiPartParser):
    """Starlette limits a form's fields, but not its files."""

    limit = 0
    _received = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if file := self._current_part.file:
            self._received += end - start
            announced = int(self.headers.get("Content-Length", 0)) - FRAMING_BYTES
            if max(self._received, announced) > self.limit:
                raise upload_too_large(upload_name(file.filename), self.limit)
        super().on_part_data(data, start, end)


@asynccontextmanager
async def uploaded_form(request: Request, limit: int) -> AsyncIterator[tuple[UploadFile, FormData]]:
    """The form's one file, of at most *limit* bytes, and the whole form."""
    wanted = f"Send one file as {MEDIA_TYPE}, in a file field named {FIELD}."
    if request.headers.get("Content-Type", "").partition(";")[0].strip().lower() != MEDIA_TYPE:
        raise HTTPException(415, wanted)
    async with aclosing(request.stream()) as stream:
        parser = _LimitedParser(
            request.headers,
            stream,
            max_files=1,
            max_fields=MAX_OTHER_FIELDS,
            max_part_size=MAX_OTHER_FIELD_BYTES,
        )
        parser.limit = limit
        try:
            form = await parser.parse()
        except MultiPartException as error:
            raise HTTPException(400, f"{error.message} {wanted}") from None
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut short.") from None
    try:
        if not isinstance(file := form.get(FIELD), UploadFile):
            raise InvalidInput(wanted)
        await file.seek(0)  # The parser does not, for a form that lacks its last boundary.
        yield file, form
    finally:
        await form.close()
