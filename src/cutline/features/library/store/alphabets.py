"""What each text model can read. It drops any other character, so not finding one proves nothing."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

import sqlalchemy as sa

from cutline.base.words import words
from cutline.core.store.database import Condition, Transaction
from cutline.features.library.tables import alphabets, analyses


def record(tx: Transaction, model: str, characters: str) -> None:
    tx.execute(tx.upsert(alphabets).on_conflict_do_nothing(), {"model": model, "characters": characters})


def unreadable(tx: Transaction, model: str | None, texts: Iterable[str]) -> list[str]:
    """Those of the *texts* that the text model is not known to read. Any is taken to read ASCII."""
    if not (needed := _beyond_ascii(texts)):
        return []
    known = set(tx.scalar(sa.select(alphabets.c.characters).where(alphabets.c.model == model)) or "")
    return [text for text, characters in needed.items() if not characters <= known]


def unreadable_by_model(tx: Transaction, tenant: str | None, texts: Collection[str]) -> dict[str, list[str]]:
    """The same, for each model that has read a clip of the *tenant*. None is named where all is ASCII."""
    if not _beyond_ascii(texts):
        return {}
    used = sa.select(analyses.c.model).distinct().where(*_of_text(tenant), analyses.c.model.is_not(None))
    return {model: unreadable(tx, model, texts) for model in tx.scalars(used).all()}


def misread(tenant: str | None, by_model: Mapping[str, Sequence[str]]) -> sa.Subquery | None:
    """The `entry_id` of each clip whose model cannot read something. None stands for every clip."""
    if all(by_model.values()):
        return None
    models = [model for model, texts in by_model.items() if texts]
    return sa.select(analyses.c.entry_id).where(*_of_text(tenant), analyses.c.model.in_(models)).subquery()


def _beyond_ascii(texts: Iterable[str]) -> dict[str, set[str]]:
    folded = {text: "".join(words(text)) for text in texts if not text.isascii()}
    return {
        text: {character for character in letters if not character.isascii()}
        for text, letters in folded.items()
        if not letters.isascii()
    }


def _of_text(tenant: str | None) -> list[Condition]:
    return [analyses.c.source == "text", *([analyses.c.tenant == tenant] if tenant else [])]
