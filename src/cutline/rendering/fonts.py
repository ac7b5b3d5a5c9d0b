"""Chooses a font for every character: the brand's, then Cutline's own, then the system's."""

from __future__ import annotations

import hashlib
import os
import tempfile
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from itertools import groupby
from pathlib import Path

from fontTools.ttLib import TTCollection, TTFont

from cutline.errors import InvalidInput

_TITLE_PACKAGES = {"sans": "fontpkg_plus_jakarta_sans", "serif": "fontpkg_playfair_display"}
_FALLBACK_PACKAGES = (
    "fontpkg_noto_sans",
    "fontpkg_noto_sans_arabic",
    "fontpkg_heebo",
    "fontpkg_noto_sans_devanagari",
    "fontpkg_noto_sans_thai",
)
SYSTEM_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
)
# The same Han character is drawn differently in each region, and a collection has a face for each.
_HAN_REGIONS = {"ja": "JP", "ko": "KR", "TW": "TC", "Hant": "TC", "HK": "HK", "zh": "SC"}
_FIRST_EMOJI, _LAST_EMOJI = "\U0001f000", "\U0001faff"
_DECORATIONS = ("So", "Sk", "Co", "Me")
_SYMBOL_FONTS = ("DejaVuSans-Bold.", "NotoSansSymbols", "Apple Symbols")
_JOINERS_AND_DIRECTIONS = "\u200b\u200c\u200d\u200e\u200f\u061c\u2060"
_lasting_files: dict[bytes, Path] = {}


@dataclass(frozen=True, kw_only=True, eq=False)
class Font:
    """One face of a font file."""

    path: Path
    family: str
    code_points: Sequence[int]  # Sorted.

    def has(self, text: str) -> bool:
        wanted = (ord(character) for character in text if character not in _JOINERS_AND_DIRECTIONS)
        return all(
            bisect_left(self.code_points, code) < bisect_right(self.code_points, code) for code in wanted
        )


def read_font(path: Path, *, name: str, region: str = "SC") -> Font:
    """Read the font at *path*; from a collection, the face for the Han *region* if it has one."""
    try:
        with path.open("rb") as file:
            collection = file.read(4) == b"ttcf"
            file.seek(0)
            faces = TTCollection(file, lazy=True).fonts if collection else [TTFont(file, lazy=True)]
            face = next((face for face in faces if _family(face).endswith(region)), faces[0])
            if face.flavor or not any(table in face for table in ("glyf", "CFF ", "CFF2")):
                raise ValueError("no plain outlines")
            if any(
                table.offset + table.length > path.stat().st_size for table in face.reader.tables.values()
            ):
                raise ValueError("cut short")
            # Numbers in place of glyph names, which are slow to read and not needed.
            face.setGlyphOrder(list(map(str, range(face["maxp"].numGlyphs))))
            return Font(path=path, family=_family(face), code_points=array("I", sorted(face.getBestCmap())))
    except Exception as error:  # fontTools reports a damaged file with whatever its parser ran into.
        raise InvalidInput(
            f"Cannot read {name} as a font: wanted a whole TrueType or OpenType file (.ttf, .otf or .ttc).",
            code="invalid_font",
        ) from error


def _lasting(font: Font) -> Font:
    """*font* in a nameless file that lives as long as this process, one for each distinct content.

    Fontconfig never forgets a file and may open it at any time, but a job's files go with the job.
    """
    content = font.path.read_bytes()
    digest = hashlib.sha256(content).digest()
    if digest not in _lasting_files:
        with tempfile.TemporaryFile() as file:
            file.write(content)
            file.flush()
            _lasting_files[digest] = Path(f"/dev/fd/{os.dup(file.fileno())}")
    return replace(font, path=_lasting_files[digest])


def _family(face: TTFont) -> str:
    return str(face["name"].getBestFamilyName())


@lru_cache(maxsize=len(_TITLE_PACKAGES) + len(_FALLBACK_PACKAGES))
def _packaged(package: str) -> Font:
    path = next(path for path in import_module(package).ROOT.glob("files/*.ttf") if "Italic" not in path.name)
    return read_font(path, name=path.name)


def _system_files() -> list[Path]:
    """Upright, sans-serif and bold fonts come first, to match the packaged ones."""
    files = (
        path
        for folder in SYSTEM_FOLDERS
        for path in Path(folder).expanduser().rglob("*")
        if path.suffix.lower() in (".ttf", ".otf", ".ttc") and "LastResort" not in path.name
    )
    slanted_or_fixed = ("Italic", "Oblique", "Mono", "Condensed")
    return sorted(
        files,
        key=lambda path: (
            any(word in path.name for word in slanted_or_fixed),
            *(word not in path.name for word in ("Sans", "CJK", "Bold")),
            path,
        ),
    )


@lru_cache(maxsize=512)
def _system_font(path: Path, region: str) -> Font | None:
    try:
        return read_font(path, name=path.name, region=region)
    except InvalidInput:
        return None


class FontChooser:
    """The fonts of one video."""

    def __init__(self, brand_font: Path | None, locale: str, pause: Callable[[], None]) -> None:
        regions = (region for part, region in _HAN_REGIONS.items() if part in locale.split("_"))
        self._region = next(regions, "SC")
        self._brand = brand_font and _lasting(
            read_font(brand_font, name="the brand's font", region=self._region)
        )
        self._pause = pause
        self._found: list[Font] = []
        self._nowhere: set[str] = set()

    def runs(self, text: str, face: str) -> list[tuple[Font, str]]:
        """Split *text* into stretches of one font, leaving out emoji and ornaments that no font has.

        Raises:
            InvalidInput: No font has one of its letters, digits or signs.
        """
        words = [pieces for word in text.split(" ") if (pieces := self._word(word, face, text))]
        spaced = [piece for word in words for piece in ((word[0][0], " "), *word)][1:]
        return [(font, "".join(part for _, part in run)) for font, run in groupby(spaced, lambda p: p[0])]

    def _word(self, word: str, face: str, text: str) -> list[tuple[Font, str]]:
        clusters = [cluster for cluster in split_clusters(word) if not _is_emoji(cluster)]
        word = "".join(clusters)
        if not word.strip(_JOINERS_AND_DIRECTIONS):
            return []
        # A word in one font looks better than a word that borrows single letters.
        letters = "".join(filter(str.isalpha, word))
        whole = next((font for font in self._at_hand(face) if font.has(letters)), None)
        return [piece for cluster in clusters for piece in self._cluster(cluster, face, whole, text)]

    def _cluster(self, cluster: str, face: str, preferred: Font | None, text: str) -> list[tuple[Font, str]]:
        if preferred and preferred.has(cluster):
            return [(preferred, cluster)]
        for spelling in (cluster, unicodedata.normalize("NFKC", cluster)):
            if font := next((font for font in self._at_hand(face) if font.has(spelling)), None):
                return [(font, spelling)]
        if font := self._from_system(cluster):
            return [(font, cluster)]
        if len(cluster) > 1:
            return [piece for character in cluster for piece in self._cluster(character, face, None, text)]
        if _is_ornament(cluster):
            return []
        raise InvalidInput(
            f"No font has {cluster!r} (U+{ord(cluster):04X}) in {text[:60]!r}. Give the brand a font that "
            "has it, or install one: on Debian, fonts-noto-cjk has Chinese, Japanese and Korean.",
            code="missing_font",
        )

    def _at_hand(self, face: str) -> Iterator[Font]:
        if self._brand:
            yield self._brand
        yield from map(_packaged, (_TITLE_PACKAGES[face], *_FALLBACK_PACKAGES))
        yield from self._found

    def _from_system(self, cluster: str) -> Font | None:
        if cluster not in self._nowhere:
            for path in _system_files():
                # An ornament is not worth reading a desktop's thousands of fonts for.
                if _is_ornament(cluster[-1]) and not any(name in path.name for name in _SYMBOL_FONTS):
                    continue
                self._pause()
                if (font := _system_font(path, self._region)) and font.has(cluster):
                    self._found.append(font)
                    return font
            self._nowhere.add(cluster)
        return None


def split_clusters(text: str) -> list[str]:
    """Each character with the marks that sit on it. Invisible characters that shape nothing are dropped."""
    clusters: list[str] = []
    for character in text:
        category = unicodedata.category(character)
        joins = character in _JOINERS_AND_DIRECTIONS
        if (category == "Cf" and not joins) or "VARIATION SELECTOR" in unicodedata.name(character, ""):
            continue
        if clusters and (joins or category[0] == "M"):
            clusters[-1] += character
        else:
            clusters.append(character)
    return clusters


def _is_emoji(cluster: str) -> bool:
    return _FIRST_EMOJI <= cluster[0] <= _LAST_EMOJI


def _is_ornament(character: str) -> bool:
    return unicodedata.category(character) in _DECORATIONS
