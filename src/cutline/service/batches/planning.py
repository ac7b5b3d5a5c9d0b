"""From a feed and a request to the items of a batch. Nothing here fetches or writes."""

from __future__ import annotations

import hashlib
import json
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from cutline.backend import Backend
from cutline.errors import Forbidden, InvalidInput
from cutline.feeds.cells import is_web_address, shown
from cutline.feeds.listing import Listing, Problem
from cutline.feeds.reading import read_feed
from cutline.fetching.sources import check_url
from cutline.identity import identity
from cutline.jobs.batches import Item, ItemState
from cutline.paths import user_path
from cutline.rendering.layout import template_version
from cutline.rendering.presets import MIN_SECONDS_PER_PICTURE, check_request, resolve_preset
from cutline.rendering.promo import MAX_FEATURE_CHARACTERS, MAX_FEATURES, MAX_TITLE_CHARACTERS, Promo
from cutline.service.batches.request import BatchRequest, FeedFile
from cutline.service.batches.views import FeedFacts
from cutline.service.caller import Caller, Role
from cutline.service.promos import require_brand_files
from cutline.store.batching.batch_items import current_videos
from cutline.text import storable
from cutline.validation import validating

ITEMS_PER_STEP = 500
NO_CURRENCY = "The feed names no currency, so its prices are left out. Run it with --currency to show them."
NO_PRICES = "The feed has no price column, so no prices are shown. Name one with --column price=HEADING."

_WORDS = {"title", "price", "currency", "was_price", "price_from", "features"}
# Reading is the step that takes memory, so a server reads one feed at a time.
_reading = threading.Lock()


class Plan:
    """A feed that has been read, and the look that its videos share."""

    def __init__(self, backend: Backend, caller: Caller, file: FeedFile, request: BatchRequest) -> None:
        caller.require(Role.SUBMITTER)
        if not caller.may_read_paths and (file.folder or isinstance(file.content, Path)):
            raise Forbidden("Only the command line and the Python API read local files.")
        self._backend, self._tenant, self._request = backend, caller.tenant, request
        with validating("request"):
            self.look = Promo.model_validate(request.model_dump(include=set(Promo.model_fields)))
        self.preset = resolve_preset(self.look.preset, backend.settings.presets)
        check_request(self.look, self.preset, 1)
        require_brand_files(backend, caller, self.look.brand)
        self.spec = {
            "promo": self.look.model_dump(mode="json"),
            "preset": self.preset.model_dump(mode="json"),
        }
        look = {"promo": identity(self.look), "preset": identity(self.preset)}
        self._version = _digest(look, template_version(self.look.template))
        self._most_images = min(request.max_images, int(round(request.seconds / MIN_SECONDS_PER_PICTURE, 6)))
        self._folder = file.folder
        self._root = file.folder and user_path(file.image_root or file.folder).resolve()
        self.reads_paths = False

        options = request.feed if self.preset.prices else request.feed.model_copy(update={"prices": False})
        with _reading:
            feed = read_feed(file.content, options, name=file.name)
        self._entries = _first(feed.entries, request.limit)
        self._names_currency = any(listing.currency for listing in feed.listings)
        warnings = []
        if options.prices and feed.listings and not self._names_currency:
            warnings.append(NO_CURRENCY if "price" in feed.columns else NO_PRICES)
        self.facts = FeedFacts(
            name=storable(file.name)[:255],
            format=feed.format,
            encoding=feed.encoding,
            columns=feed.columns,
            warnings=warnings,
        )

    def steps(self) -> Iterator[list[Item]]:
        """The items, some at a time. Those with a video that may still hold are `checking` or `unchanged`."""
        items = (self._item(position, entry) for position, entry in enumerate(self._entries, 1))
        while step := list(islice(items, ITEMS_PER_STEP)):
            yield step if self._request.force else self._against_videos(step)

    def _against_videos(self, step: list[Item]) -> list[Item]:
        with self._backend.database.read() as tx:
            videos = current_videos(tx, [item.listing_key for item in step if item.listing_key])
        for index, item in enumerate(step):
            video = videos.get(item.listing_key or "")
            if video and video.fingerprint == item.fingerprint:
                if self._request.trust_urls and all(map(is_web_address, item.images)):
                    step[index] = replace(item, state=ItemState.UNCHANGED, job_id=video.job_id)
                else:
                    step[index] = replace(item, state=ItemState.CHECKING)
        return step

    def _item(self, position: int, entry: Listing | Problem) -> Item:
        if isinstance(entry, Problem):
            state = ItemState.SKIPPED if entry.skipped else ItemState.INVALID
            return _refused(position, entry, state, entry.code, entry.message)
        try:
            words = self._words(entry)
            images = [self._located(image) for image in entry.images[: self._most_images]]
        except InvalidInput as error:
            return _refused(position, entry, ItemState.INVALID, error.code, error.message)
        listing: dict[str, Any] = {"promo": words, "images": images}
        if entry.price_until and entry.currency:
            listing["price_until"] = entry.price_until.isoformat()
        if entry.price and not entry.currency:
            listing["price_not_shown"] = str(entry.price)
        return Item(
            position=position,
            row=entry.row,
            state=ItemState.PENDING,
            reference=entry.reference,
            listing=listing,
            listing_key=_digest(
                self._tenant, self._request.catalogue, self.preset.name, self.look.locale, entry.reference
            ),
            fingerprint=_digest(self._version, words, images),
        )

    def _words(self, listing: Listing) -> dict[str, Any]:
        features = [text for text in listing.features if len(text) <= MAX_FEATURE_CHARACTERS]
        words: dict[str, Any] = {
            "title": listing.title[:MAX_TITLE_CHARACTERS],
            "features": features[:MAX_FEATURES],
        }
        if listing.currency:
            words |= {
                name: getattr(listing, name) for name in ("price", "currency", "was_price", "price_from")
            }
        elif listing.price and self._names_currency:
            raise InvalidInput("its price names no currency; give --currency", code="bad_price")
        with validating("listing"):
            return Promo.model_validate(words).model_dump(mode="json", include=_WORDS, exclude_defaults=True)

    def _located(self, image: str) -> str:
        if is_web_address(image) or "://" in image:
            return check_url(image)
        if self._folder is None or self._root is None:
            raise InvalidInput(
                f"wanted an image's http or https address, got {shown(image)}", code="invalid_url"
            )
        # A supplier's feed must not be able to put any file of this machine into a video.
        places = [
            Path(os.path.realpath(base / image.replace("\\", "/"))) for base in (self._folder, self._root)
        ]
        inside = [place for place in places if place.is_relative_to(self._root)]
        if not inside:
            raise InvalidInput(
                f"the image {shown(image)} is outside {self._root}; allow its folder with --image-root",
                code="image_outside_root",
            )
        for place in inside:
            if os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises on an overlong name.)
                self.reads_paths = True
                return str(place)
        raise InvalidInput(
            f"the image {shown(image)} is neither a web address nor a file", code="missing_source"
        )


def _first(entries: Sequence[Listing | Problem], listings: int | None) -> Sequence[Listing | Problem]:
    ends = (index + 1 for index, entry in enumerate(entries) if isinstance(entry, Listing))
    return (
        entries
        if listings is None
        else entries[: next(islice(ends, min(listings, len(entries) + 1) - 1, None), None)]
    )


def _refused(position: int, entry: Listing | Problem, state: ItemState, code: str, message: str) -> Item:
    return Item(
        position=position,
        row=entry.row,
        state=state,
        reference=entry.reference,
        listing={"promo": {"title": entry.title and entry.title[:MAX_TITLE_CHARACTERS]}, "images": []},
        code=code,
        message=storable(f"Row {entry.row}: {message}"),
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
