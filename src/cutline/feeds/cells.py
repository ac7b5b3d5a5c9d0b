"""The words, flags and lists that cells hold."""

from __future__ import annotations

import html
import re
import unicodedata
from functools import lru_cache

from cutline.feeds.limits import MAX_ADDRESS_CHARACTERS, MAX_REFERENCE_CHARACTERS
from cutline.feeds.listing import BadValue

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_STYLING = re.compile(r"</?(b|i|u|em|strong|span|small|sup|sub|br)(?: [^<>]{0,200})?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,30};")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
ROUNDED_BY_SPREADSHEET = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
# UTF-8 that some program read as Windows-1252 and saved again.
_GARBLED = re.compile("[ÃÂ][\xa1-\xbf\u0178]|â€|\ufffd")
_WEB_ADDRESS = re.compile(r"(https?:)?//", re.IGNORECASE)
# A bare comma is part of many image addresses, so it divides only where another address starts.
_BETWEEN_ADDRESSES = re.compile(r"[,;|\s](?=(?:https?:)?//)|[,;] |\|", re.IGNORECASE)
# Excel's own words for TRUE and FALSE replace them when it saves a file in another language.
_YES = {"1", "true", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro", "sant", "prawda"}
_NO = {"0", "false", "no", "n", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz"}
_PUBLISHED = _YES | {"active", "published", "publish", "live", "enabled", "unlisted"}
# WooCommerce writes -1 for a draft and 2 for a product that awaits review.
_UNPUBLISHED = _NO | {"-1", "2", "draft", "archived", "private", "pending", "inactive", "disabled"}
_SOLD_OUT = _NO | {"outofstock", "soldout", "discontinued"}


class Number(str):
    """A value that the file stores as a number, so its point can only be a decimal point."""

    currency = ""  # The sign or code that a spreadsheet shows it with.


def shown(value: str) -> str:
    """Quote a value for a message, briefly."""
    return repr(value if len(value) <= 60 else f"{value[:57]}...")


def one_line(text: str) -> str:
    """Collapse white space, drop control characters and compose accents."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub("", text).split()))


def without_html(text: str) -> str:
    """Drop `<b>` and turn `&amp;` back into `&`, for shops that store their titles as HTML."""
    text = _STYLING.sub(lambda match: " " if match[1].lower() == "br" else "", text)
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text


def check_words(field: str, text: str) -> None:
    """Refuse text that a spreadsheet or a wrong encoding has already ruined."""
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise BadValue(f"the {field} is the spreadsheet error {text}")
    if _GARBLED.search(text):
        raise BadValue(f"the {field} {shown(text)} was garbled by a wrong encoding; export the file again")


def check_reference(reference: str) -> None:
    """Refuse an id that could not tell this product from another."""
    if _SPREADSHEET_ERROR.fullmatch(reference):
        raise BadValue(f"the id is the spreadsheet error {reference}")
    if ROUNDED_BY_SPREADSHEET.fullmatch(reference):
        raise BadValue(f"the id {shown(reference)} was rounded by a spreadsheet; format its column as text")
    if len(reference) > MAX_REFERENCE_CHARACTERS:
        raise BadValue(f"wanted an id of at most {MAX_REFERENCE_CHARACTERS} characters, got {len(reference)}")


@lru_cache(maxsize=256)
def keyword(text: str) -> str:
    """Reduce `In Stock`, `in_stock` and `1.0` to one spelling each."""
    word = re.sub(r"[\s_']|(?<=[a-z])-", "", unicodedata.normalize("NFKC", text[:60]).lower()).rstrip(".")
    return re.sub(r"(?<=\d)[.,]0+(e\+0+)?$", "", word)


def is_published(text: str) -> bool:
    """An empty cell means published, as it does to the shops' own importers."""
    if not text or keyword(text) in _PUBLISHED:
        return True
    if keyword(text) in _UNPUBLISHED:
        return False
    raise BadValue(f"wanted a status such as active, draft, true or false, got {shown(text)}")


def is_in_stock(text: str) -> bool:
    """Whether it can be ordered. Only a cell that says it cannot counts against it."""
    return keyword(text) not in _SOLD_OUT


def is_web_address(image: str) -> bool:
    return image[:8].lower().startswith(("http://", "https://"))


def split_images(cell: str) -> list[str]:
    """The addresses or file names in a cell, in order."""
    images = []
    for line in cell.splitlines():
        line = line.strip()
        pieces = _BETWEEN_ADDRESSES.split(line) if _WEB_ADDRESS.match(line) else _split_files(line)
        for piece in pieces:
            if image := _UNPRINTABLE.sub("", piece).strip().strip(",;").strip():
                images.append(f"https:{image}" if image.startswith("//") else image)
    for image in images:
        if len(image) > MAX_ADDRESS_CHARACTERS:
            raise BadValue(f"the image address {shown(image)} is over {MAX_ADDRESS_CHARACTERS} characters")
        if _SPREADSHEET_ERROR.fullmatch(image):
            raise BadValue(f"an image is the spreadsheet error {image}")
    return images


def _split_files(line: str) -> list[str]:
    return re.split(r"\||(?:(?<=\.\w{3})|(?<=\.\w{4}))[,;]", line)


def split_features(cell: str) -> tuple[str, ...]:
    """The selling points in a cell: one a line, or divided by bars."""
    return tuple(filter(None, map(one_line, re.split(r"[\n\r|]", cell)))) if cell else ()
