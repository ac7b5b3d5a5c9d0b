"""A brand's logo, font and music."""

from __future__ import annotations

import shutil
from pathlib import Path
from tempfile import NamedTemporaryFile

from fastapi import APIRouter, UploadFile
from pydantic import BaseModel, Field

from cutline.api.dependencies import AppBackend, CurrentCaller
from cutline.errors import InvalidInput
from cutline.rendering.brand_kit import MAX_FILE_BYTES
from cutline.service.promos import store_brand_file

FORM_BYTES = 10_000

router = APIRouter(prefix="/v1", tags=["jobs"])


class BrandFile(BaseModel):
    id: str = Field(description="The file's SHA-256. Give it as `brand.logo`, `brand.font` or `brand.music`.")


@router.post("/brand-files", status_code=201, max_body_size=max(MAX_FILE_BYTES.values()) + FORM_BYTES)
def upload_brand_file(backend: AppBackend, caller: CurrentCaller, file: UploadFile) -> BrandFile:
    """Store a logo, font or piece of music. The job that uses it decodes it. Needs the submitter role."""
    if not file.size:
        raise InvalidInput("The file is empty.")
    with NamedTemporaryFile() as copy:
        shutil.copyfileobj(file.file, copy)
        copy.flush()
        return BrandFile(id=store_brand_file(backend, caller, Path(copy.name)))
