"""A job as one JSON document, whose images are uploads or URLs."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cutline.backend import Backend
from cutline.blobs.keys import brand_file_key
from cutline.errors import InvalidInput, NotFound
from cutline.fetching.sources import MAX_URL_LENGTH
from cutline.jobs.kinds import Kind
from cutline.jobs.names import RecordId
from cutline.jobs.record import Dispatch
from cutline.pipelines.pictures.records import MAX_PICTURES, Source
from cutline.providers.request import ClipRequest
from cutline.rendering.promo import Brand, Promo
from cutline.service.caller import Caller
from cutline.service.generating import submit_generate
from cutline.service.images import upload_source
from cutline.service.promos import promo_spec
from cutline.service.submitting import JobOptions, submit
from cutline.service.views import JobView

Part = TypeVar("Part", bound=BaseModel)


class ImageReference(BaseModel):
    """An upload's `id`, or a `url`. There is no way to name a path."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra={"minProperties": 1, "maxProperties": 1}
    )

    id: RecordId | None = Field(None, description="From `POST /v1/images`.")
    url: str | None = Field(
        None, max_length=MAX_URL_LENGTH, pattern=r"^[^\x00]*$", description="Fetched when the job runs."
    )

    @model_validator(mode="after")
    def _names_one(self) -> Self:
        if (self.id is None) == (self.url is None):
            raise ValueError("wanted either an id or a url")
        return self


class PromoRequest(JobOptions, Promo):
    """A video rendered from a listing's photos."""

    kind: Literal["promo"]
    images: list[ImageReference] = Field(min_length=1, max_length=MAX_PICTURES)


class GenerateRequest(JobOptions, ClipRequest):
    """A clip bought from a provider."""

    kind: Literal["generate"]
    image: ImageReference | None = Field(None, description="A picture for the clip to start from.")


JobRequest = Annotated[PromoRequest | GenerateRequest, Field(discriminator="kind")]


def submit_request(backend: Backend, caller: Caller, request: JobRequest, *, key: str | None) -> JobView:
    """Queue it for the workers."""
    if isinstance(request, PromoRequest):
        return _submit_promo(backend, caller, request, key)
    return submit_generate(
        backend,
        caller,
        _part(request, ClipRequest),
        _source(backend, caller, request.image) if request.image else None,
        options=_part(request, JobOptions),
        key=key,
        dispatch=Dispatch.QUEUE,
    )


def _submit_promo(backend: Backend, caller: Caller, request: PromoRequest, key: str | None) -> JobView:
    """Uploads are looked up only for a new job, so a repeat finds its job even after they are gone."""
    promo = _part(request, Promo)

    def make_spec() -> dict[str, Any]:
        sources = [_source(backend, caller, image) for image in request.images]
        _require_files(backend, caller, promo.brand or Brand())
        return promo_spec(backend, caller, promo, sources).model_dump(mode="json")

    return submit(
        backend,
        caller,
        Kind.PROMO,
        request=request.model_dump(mode="json", exclude=set(JobOptions.model_fields)),
        make_spec=make_spec,
        options=_part(request, JobOptions),
        key=key,
        dispatch=Dispatch.QUEUE,
    )


def _part(request: BaseModel, base: type[Part]) -> Part:
    """The fields that *request* has from its *base*, which are already validated."""
    return base.model_construct(**{name: getattr(request, name) for name in base.model_fields})


def _source(backend: Backend, caller: Caller, image: ImageReference) -> Source:
    if image.id is None:
        return Source(kind="url", location=str(image.url))
    try:
        return upload_source(backend, caller, image.id)
    except NotFound as error:
        raise InvalidInput(error.message, code="unknown_image") from None


def _require_files(backend: Backend, caller: Caller, brand: Brand) -> None:
    for use, file_id in brand.file_ids().items():
        try:
            backend.storage.read(brand_file_key(caller.tenant, file_id), end=1)
        except NotFound:
            raise InvalidInput(
                f"brand.{use}: there is no brand file {file_id}.", code="unknown_brand_file"
            ) from None
