"""The words that a video shows, once the preset's rules have been applied to the request."""

from __future__ import annotations

from dataclasses import dataclass

from cutline.rendering.presets import Preset
from cutline.rendering.prices import format_price
from cutline.rendering.promo import Brand, Promo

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


def choose_wording(promo: Promo, preset: Preset) -> Wording:
    """Leave out what *preset* forbids and what the video is too short to let anyone read."""
    brand = promo.brand or Brand()
    price = was_price = ""
    if preset.prices and promo.currency and promo.price is not None:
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
    return Wording(
        title=promo.title or "",
        price=price,
        was_price=was_price,
        features=promo.features[: max(1, int(seconds / MIN_SECONDS_PER_FEATURE))],
        brand_name="" if brand.logo else brand.name or "",
        call_to_action=call_to_action or "",
        website=website or "",
        end_card=end_card,
    )


def overlay_text(promo: Promo, preset: Preset) -> list[str]:
    """The lines that the video shows, for search. The title is not among them, since it may be cut short."""
    words = choose_wording(promo, preset)
    lines = (words.price, words.was_price, *words.features, words.brand_name)
    return [line for line in (*lines, words.call_to_action, words.website) if line]
