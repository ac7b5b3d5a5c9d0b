"""Speak or measure the narration, which may make the video longer."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from cutline.base.errors import NotFound
from cutline.base.paths import file_sha256
from cutline.core.execution.run import Run
from cutline.features.images.prefixes import cache_prefix
from cutline.features.images.store import assets
from cutline.features.promo.service.narration import Narrator
from cutline.features.promo.settings import NARRATION
from cutline.features.promo.stages.work import PromoWork
from cutline.media.sound.records import Caption, Line, Piece, Sentence

_VERSION = 1  # Raise it when `speaking` would say a line, or write one down, differently.


def narrate(run: Run, work: PromoWork) -> None:
    narrator = _CachingNarrator.of(run, run=run, source_id=work.fetched[0].source_id)
    narrated = narrator.narrate(work.spec, work.positions, work.shots, work.media)
    work.spec, work.speech = narrated.spec, narrated.speech
    run.warn(*narrated.warnings)


@dataclass(frozen=True, kw_only=True)
class _CachingNarrator(Narrator):
    """Spoken lines and transcripts are cached with the job's first source, and erased and pruned with it."""

    run: Run
    source_id: str

    def speak(self, texts: Sequence[Sequence[Sentence]], voice: str) -> list[Line]:
        origin = NARRATION.of(self.settings).origin(voice)
        recipes = [_recipe("speech", origin, [sentence.spoken for sentence in text]) for text in texts]
        wanted = dict(zip(recipes, texts, strict=True))
        cached = self._cached(wanted)
        lines = {one.recipe: line for one in cached if (line := self._line(one, wanted[one.recipe]))}
        if missing := {recipe: text for recipe, text in wanted.items() if recipe not in lines}:
            for recipe, line in zip(missing, super().speak(list(missing.values()), voice), strict=True):
                self._store(recipe, line.path, times=[(one.start, one.end) for one in line.captions])
                lines[recipe] = line
        return [lines[recipe] for recipe in recipes]

    def transcribe(self, piece: Piece) -> tuple[Caption, ...]:
        model, part = NARRATION.of(self.settings).speech_model, replace(piece, path=Path(), name="")
        recipe = _recipe("transcript", model, file_sha256(piece.path), part)
        for asset in self._cached([recipe]):
            if path := self._load(asset):
                return tuple(Caption(*one) for one in json.loads(path.read_bytes()))
        captions = super().transcribe(piece)
        (path := self.scratch / f"{recipe}.json").write_text(json.dumps(list(map(astuple, captions))))
        self._store(recipe, path)
        return captions

    def _line(self, asset: assets.CachedAsset, text: Sequence[Sentence]) -> Line | None:
        if not (path := self._load(asset)):
            return None
        times = zip(asset.selection["times"], text, strict=True)
        captions = tuple(Caption(start, end, sentence.written) for (start, end), sentence in times)
        return Line(path=path, seconds=captions[-1].end, captions=captions)

    def _cached(self, recipes: Iterable[str]) -> list[assets.CachedAsset]:
        keys = [(self.source_id, recipe) for recipe in recipes]
        return self.run.write(lambda tx, job: assets.use_assets(tx, job.tenant, keys))

    def _load(self, asset: assets.CachedAsset) -> Path | None:
        self.checkpoint("before_download")
        try:
            self.download(asset.key, path := self.scratch / asset.recipe)
        except NotFound:  # The index is written before the file, and pruned after it.
            return None
        return path if file_sha256(path) == asset.selection["sha256"] else None

    def _store(self, recipe: str, path: Path, **facts: object) -> None:
        """Its row holds no words. `chosen.bytes` is what the quota counts."""
        key, size = f"{cache_prefix(self.tenant, self.source_id)}/{recipe}{path.suffix}", path.stat().st_size
        facts |= {"chosen": {"bytes": size}, "sha256": file_sha256(path)}
        asset = assets.CachedAsset(
            source_id=self.source_id, recipe=recipe, key=key, selection=facts, finding=None
        )
        self.run.write(lambda tx, job: assets.add_asset(tx, job.tenant, asset))
        self.run.storage.put(key, path)
        self.run.meter.count(other=size)


def _recipe(kind: str, *made_from: object) -> str:
    return f"{kind}-{hashlib.sha256(repr((_VERSION, *made_from)).encode()).hexdigest()}"
