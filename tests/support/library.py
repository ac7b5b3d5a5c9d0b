"""Library entries made without any media, through the store's own writes."""

import secrets
import time

import numpy as np

from cutline.base.errors import InvalidInput, Unavailable
from cutline.core.access.caller import Caller
from cutline.features.library.query import Query
from cutline.features.library.records import NewEntry, Source
from cutline.features.library.service.search import search
from cutline.features.library.store import analyses, entries
from cutline.media.tagging.labels import in_bytes
from cutline.media.tagging.records import Embeddings, Finding, Findings
from cutline.media.video.facts import ClipFacts, aspect_label
from tests.support.factories import create_job


def clip_facts(size=(1080, 1920), seconds=12.0, has_audio=True):
    return ClipFacts(
        container="mp4",
        codec="h264",
        profile="High",
        pixel_format="yuv420p",
        width=size[0],
        height=size[1],
        aspect=aspect_label(*size),
        seconds=seconds,
        fps=30,
        bytes=1000,
        has_audio=has_audio,
    )


def add_entry(backend, name, *, facts=None, texts=(), job=None, **found):
    """An entry that has had the analyses named in *found*, each a list of texts or `(text, confidence)`."""
    job = create_job(backend, **(job or {}))
    new = NewEntry(name=name, sha256=secrets.token_hex(32), facts=facts or clip_facts(), texts=texts)
    with backend.database.write() as tx:
        entry = entries.add_published(
            tx, job, new, Source.PROMPT if job.kind == "generate" else Source.OVERLAY
        )
    record(backend, entry, **found)
    return entry


def record(backend, entry, *, model="model@1", alphabet=None, left_out=None, **found):
    """Store findings, of which the nth lasts from second n to the next."""
    with backend.database.write() as tx:
        for source, texts in found.items():
            pairs = [(text, 0.9) if isinstance(text, str) else text for text in texts]
            spans = [
                Finding(text=text, confidence=sure, start=n, end=n + 1)
                for n, (text, sure) in enumerate(pairs)
            ]
            findings = Findings(source=source, model=model, found=spans, alphabet=alphabet, left_out=left_out)
            analyses.record_findings(tx, entry, findings)


def embed(backend, entry, *vectors, model="model@1"):
    """Store embeddings, of which the nth stands for second n to the next."""
    embeddings = Embeddings(
        spans=[(n, n + 1) for n in range(len(vectors))],
        vectors=b"".join(in_bytes(np.array(vector, np.float32)) for vector in vectors),
    )
    with backend.database.write() as tx:
        analyses.record_findings(
            tx, entry, Findings(source="label", model=model, found=[], embeddings=embeddings)
        )
    return entry


def find(backend, q="", *, caller=None, limit=50, cursor=None, **filters):
    return search(backend, caller or Caller.local(), Query(q=q, **filters), limit=limit, cursor=cursor)


def names(backend, q="", **options):
    return [hit.name for hit in find(backend, q, **options).items]


def scripted_analysis(source, path, settings, *, name, labels, checkpoint):
    """Plays the models in a media process: `settings.<source>_model` says how it behaves.

    It appends its source to the file `settings.cache`, so that a test can count the calls.
    """
    with settings.cache.open("a") as calls:
        calls.write(f"{source}\n")
    behaviour = getattr(settings, f"{source}_model")
    if behaviour == "broken":
        raise InvalidInput("no such model")
    if behaviour == "unreachable once" and settings.cache.read_text().count(source) == 1:
        raise Unavailable("the hub is down")
    while behaviour == "endless":
        checkpoint("thinking")
        time.sleep(0.01)
    text = " ".join(labels) if labels and source == "label" else f"{source} of {path.stat().st_size}"
    embeddings = Embeddings(spans=[(0, 1)], vectors=b"\x7f") if source == "label" else None
    found = [Finding(text=text, confidence=0.9, start=0, end=1)]
    left_out = "track 2 is damaged" if behaviour == "partial" else None
    return Findings(source=source, model=behaviour, found=found, embeddings=embeddings, left_out=left_out)


def endless_description(text, settings):
    time.sleep(3600)
