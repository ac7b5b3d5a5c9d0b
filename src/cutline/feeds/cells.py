"""The words, flags and lists that cells hold."""

from __future__ import annotations

import html
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from cutline.feeds.limits import MAX_ADDRESS_CHARACTERS, MAX_REFERENCE_CHARACTERS
from cutline.feeds.listing import BadValue

_UNPRINTABLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_TAG = re.compile(
    r"</?(?:b|i|u|s|a|em|strong|span|small|sup|sub|font|mark|(br|p|div|ul|ol|li|h[1-6]))"
    r"(?: +[\w-]+ ?=[^<>]{0,500}| )?/?>",
    re.IGNORECASE,
)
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
_YES |= {"ja", "oui", "si", "sí", "sì", "sim", "on", "x"}
_NO = {"0", "false", "no", "n", "falsch", "faux", "falso", "onwaar", "falskt", "fałsz"}
_NO |= {"nein", "non", "nee", "não", "off"}
_PUBLISHED = _YES | {"active", "published", "publish", "live", "enabled", "unlisted", "visible", "public"}
_PUBLISHED |= {"online", "available", "aktiv", "actif", "activo", "both", "catalog", "search"}
# WooCommerce writes -1 for a draft and 2 for a product that awaits review; Magento writes 2 for disabled.
_UNPUBLISHED = _NO | {"-1", "2", "draft", "archived", "private", "pending", "inactive", "disabled", "hidden"}
_UNPUBLISHED |= {"staging", "whitelistonly", "unpublished", "deleted", "discontinued", "expired", "none"}
_UNPUBLISHED |= {"offline", "unavailable", "notavailable", "inaktiv", "inactif", "inactivo"}
_SOLD_OUT = _NO | {"outofstock", "soldout", "discontinued", "markassold"}
_QUOTED = r'"(?:[^"]|"")*"'
_LIST_ITEM = re.compile(rf'{_QUOTED}|[^",\s][^",]*')
_QUOTED_LIST = re.compile(rf"(?>{_LIST_ITEM.pattern})(?: *, *(?>{_LIST_ITEM.pattern}))+")
# The first argument of HYPERLINK or IMAGE, where it joins only texts and cells.
_TERM = re.compile(rf"({_QUOTED})|\[?\.?\$?([A-Z]{{1,3}})\$?(\d+)\]?")
_LINK_FORMULA = re.compile(
    rf"= *(?:_xlfn\.)?(?:HYPERLINK|IMAGE)\( *((?:(?:{_TERM.pattern}) *&? *)++)[,;)]", re.IGNORECASE
)


class Linked(str):
    """A cell's text, with the address that a click on it would open."""

    target = ""


def shown(value: str) -> str:
    """Quote a value for a message, briefly."""
    return repr(value if len(value) <= 60 else f"{value[:57]}...")


def one_line(text: str) -> str:
    """Collapse white space, drop control characters and compose accents."""
    return unicodedata.normalize("NFC", " ".join(_UNPRINTABLE.sub("", text).split()))


def simplified(heading: str) -> str:
    """A heading without its case, spaces, accents and punctuation."""
    plain = unicodedata.normalize("NFKD", heading[:200]).casefold().strip().removeprefix("g:")
    return "".join(filter(str.isalnum, plain))


def has_tags(text: str) -> bool:
    return "<" in text and bool(_TAG.search(text))


def without_html(text: str) -> str:
    """Drop `<b>` and turn `&amp;` back into `&`, since many shops store their words as HTML."""
    if "<" not in text and "&" not in text:
        return text
    text = _TAG.sub(lambda match: " " if match[1] else "", text)
    # Exporters often escape what was escaped already.
    return _ENTITY.sub(lambda match: html.unescape(match[0]), re.sub(r"&(amp;)+(?=#?\w+;)", "&", text))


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
    if "\ufffd" in reference:
        raise BadValue(f"the id {shown(reference)} was garbled by a wrong encoding")
    if ROUNDED_BY_SPREADSHEET.fullmatch(reference):
        raise BadValue(f"the id {shown(reference)} was rounded by a spreadsheet; format its column as text")
    if len(reference) > MAX_REFERENCE_CHARACTERS:
        raise BadValue(f"wanted an id of at most {MAX_REFERENCE_CHARACTERS} characters, got {len(reference)}")


@lru_cache(maxsize=256)
def keyword(text: str) -> str:
    """Reduce `In Stock`, `in_stock` and `1.0` to one spelling each."""
    word = re.sub(r"[\s_']|(?<=[a-z])-", "", unicodedata.normalize("NFKC", text[:60]).lower()).rstrip(".")
    return re.sub(r"(?<=\d)[.,]0+(e\+0+)?$", "", word)


def count(text: str) -> float | None:
    """A quantity or a position, or None for a cell that holds no number."""
    try:
        number = float(text.lstrip("'").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def is_yes(text: str) -> bool:
    return keyword(text) in _YES


def is_no(text: str) -> bool:
    return keyword(text) in _NO


def is_no_date(text: str) -> bool:
    """What databases and people write for a date that is not set."""
    return is_no(text) or bool(
        re.fullmatch(r"[\W0T]*|\\N|n/?a|null|none|nil|never", text[:60], re.IGNORECASE)
    )


def means_published(text: str) -> bool | None:
    """An empty cell means published, as it does to the shops' own importers. None: an unknown word."""
    if not text or keyword(text) in _PUBLISHED:
        return True
    return False if keyword(text) in _UNPUBLISHED else None


def is_published(cells: str) -> bool:
    """Whether every status in *cells*, one a line, says so."""
    meanings = {text: means_published(text) for text in cells.split("\n")}
    if False in meanings.values():
        return False
    for text, meaning in meanings.items():
        if meaning is None:
            raise BadValue(
                f"wanted a status such as active, draft, true or false, got {shown(text)}; "
                "if its column means something else, give --ignore-column"
            )
    return True


def is_in_stock(text: str) -> bool:
    """Whether it can be ordered. Only a cell that says it cannot counts against it."""
    return keyword(text) not in _SOLD_OUT


def is_web_address(image: str) -> bool:
    return image[:8].lower().startswith(("http://", "https://"))


def link_in(formula: str, cells: Sequence[str] = (), row: int = 0) -> str | None:
    """The address in a HYPERLINK or IMAGE formula, which may draw on the *cells* of its own *row*."""
    match = _LINK_FORMULA.match(formula[: 4 * MAX_ADDRESS_CHARACTERS])
    address = ""
    for text, letters, number in _TERM.findall(match[1]) if match else ():
        column = sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1
        if not text and (int(number) != row or column >= len(cells)):
            return None
        address += (unquoted(text) if text else cells[column])[: MAX_ADDRESS_CHARACTERS + 1]
    return address[: MAX_ADDRESS_CHARACTERS + 1] or None


def picture_in(cell: str) -> str:
    """What a cell of pictures points to. An address in plain sight wins: editing it leaves the old link."""
    if not isinstance(cell, Linked):
        return (cell.startswith("=") and link_in(cell)) or cell
    if is_web_address(cell.strip()) and not cell.endswith(("...", "\u2026")):
        return cell
    is_file_name = re.search(r"\.\w{3,4}$", cell.strip())
    return cell if is_file_name and not is_web_address(cell.target) else cell.target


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
        if "\ufffd" in image:
            raise BadValue(f"the image address {shown(image)} was garbled by a wrong encoding")
        if _SPREADSHEET_ERROR.fullmatch(image):
            raise BadValue(f"an image is the spreadsheet error {image}")
    return images


def _split_files(line: str) -> list[str]:
    return re.split(r"\||(?:(?<=\.\w{3})|(?<=\.\w{4}))[,;]|;(?=\w+_[0-9a-f]{32})", line)


def unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text


def quoted_list(cell: str) -> list[str] | None:
    """The parts of Google's `"Warm","Light, soft"`. Without a quote, a comma is part of the words."""
    if '"' not in cell or not _QUOTED_LIST.fullmatch(cell):
        return None
    return [unquoted(item) for item in _LIST_ITEM.findall(cell)]


def split_features(cell: str) -> tuple[str, ...]:
    """The selling points in a cell: one a line, divided by bars, or as an HTML list."""
    parts = re.split(r"[\n\r|]|</li>", cell) if cell else ()
    return tuple(filter(None, (one_line(without_html(part)) for part in parts)))
