"""The words that a video shows, once the preset's rules have been applied to the request."""

from __future__ import annotations

from dataclasses import dataclass

from cutline.base.warning import ResultWarning
from cutline.media.rendering.presets import Preset
from cutline.media.rendering.prices import format_price
from cutline.media.rendering.promo import Brand, Promo
from cutline.media.rendering.shown import quoted

END_CARD_SECONDS = 2.2
MIN_SECONDS_FOR_END_CARD = 4.0
MIN_SECONDS_PER_FEATURE = 1.0

# How shops in each language mark the lowest of several prices. Other languages get a plus sign.
_FROM = {
    "ar": "ابتداءً من {}", "cs": "od {}", "da": "fra {}", "de": "ab {}", "el": "από {}", "en": "from {}",
    "es": "desde {}", "fi": "alk. {}", "fr": "dès {}", "he": "החל מ־{}", "hi": "{} से शुरू", "id": "mulai {}",
    "it": "da {}", "ja": "{}から", "ko": "{}부터", "nb": "fra {}", "nl": "vanaf {}", "no": "fra {}",
    "pl": "od {}", "pt": "desde {}", "ro": "de la {}", "ru": "от {}", "sv": "från {}", "th": "เริ่มต้น {}",
    "uk": "від {}", "vi": "từ {}", "zh": "{}起",
}  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Wording:
    """Every piece of text in one video. What is not shown is empty."""

    title: str
    price: str
    was_price: str
    features: tuple[str, ...]
    brand_name: str
    call_to_action: str
    website: str
    end_card: bool
    left_out: tuple[ResultWarning, ...]


def choose_wording(promo: Promo, preset: Preset) -> Wording:
    """Leave out what *preset* forbids and what the video is too short to let anyone read."""
    brand = promo.brand or Brand()
    price = was_price = ""
    if promo.currency and promo.price is not None:
        price = format_price(promo.price, promo.currency, promo.locale)
        if promo.price_from:
            price = _FROM.get(promo.locale.partition("_")[0], "{}+").format(price)
        if promo.was_price is not None:
            was_price = format_price(promo.was_price, promo.currency, promo.locale)
    closes = brand.end_card and promo.seconds >= MIN_SECONDS_FOR_END_CARD
    call_to_action = brand.call_to_action if closes and preset.promotion else None
    website = brand.website if closes and preset.promotion else None
    end_card = closes and any((brand.logo, brand.name, call_to_action, website))
    seconds = promo.seconds - END_CARD_SECONDS * end_card
    room = max(1, int(seconds / MIN_SECONDS_PER_FEATURE))
    forbidden = f"the {preset.name} preset does not allow it"
    no_card = (
        f"it belongs on the end card, which needs a video of {MIN_SECONDS_FOR_END_CARD:g} s"
        if brand.end_card
        else "it belongs on the end card, which is turned off"
    )
    left_out = []
    if not preset.prices:
        left_out += _left_out("price", price, forbidden) + _left_out(
            "old price", was_price, forbidden, "price"
        )
        price = was_price = ""
    for feature in promo.features[room:]:
        left_out += _left_out("feature", feature, f"each needs {MIN_SECONDS_PER_FEATURE:g} s of the video")
    if not (closes and preset.promotion):
        why = no_card if preset.promotion else forbidden
        left_out += _left_out("call to action", brand.call_to_action, why)
        left_out += _left_out("website", brand.website, why)
    if brand.music and not preset.audio:
        message = f"The brand's music is left out: {forbidden}."
        left_out.append(ResultWarning(code="music_left_out", message=message))
    return Wording(
        title=promo.title or "",
        price=price,
        was_price=was_price,
        features=promo.features[:room],
        brand_name="" if brand.logo else brand.name or "",
        call_to_action=call_to_action or "",
        website=website or "",
        end_card=end_card,
        left_out=tuple(left_out),
    )


def _left_out(role: str, text: str | None, why: str, kind: str = "") -> list[ResultWarning]:
    code = f"{kind or role} left out".replace(" ", "_")
    return (
        [ResultWarning(code=code, message=f"The {role} {quoted(text)} is left out: {why}.")] if text else []
    )
