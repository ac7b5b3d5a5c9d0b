"""A job as one JSON document, whose images are uploads or URLs."""

from __future__ import annotations

from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, model_validator

from cutline.core.access.caller import Caller
from cutline.core.backend import Backend
from cutline.core.jobs.names import RecordId
from cutline.core.jobs.record import Dispatch
from cutline.core.service.submitting import JobOptions
from cutline.core.service.views import JobView
from cutline.features.generate.service.generating import submit_generate
from cutline.features.images.records import MAX_PICTURES, Source
from cutline.features.promo.service.submitting import submit_promo
from cutline.fetching.sources import MAX_URL_LENGTH
from cutline.media.rendering.promo import Promo
from cutline.providers.request import ClipRequest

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

    def as_source(self) -> Source:
        return (
            Source(kind="upload", location=self.id) if self.id else Source(kind="url", location=str(self.url))
        )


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
    options, dispatch = _part(request, JobOptions), Dispatch.QUEUE
    if isinstance(request, PromoRequest):
        promo, sources = _part(request, Promo), [image.as_source() for image in request.images]
        return submit_promo(backend, caller, promo, sources, options=options, key=key, dispatch=dispatch)
    clip, image = _part(request, ClipRequest), request.image.as_source() if request.image else None
    return submit_generate(backend, caller, clip, image, options=options, key=key, dispatch=dispatch)


def _part(request: BaseModel, base: type[Part]) -> Part:
    """The fields that *request* has from its *base*, which are already validated."""
    return base.model_construct(**{name: getattr(request, name) for name in base.model_fields})
