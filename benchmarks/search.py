"""Search latency over a large library of made-up entries, on SQLite and PostgreSQL.

    python -m benchmarks.search [--entries 100000] [--keep FOLDER]

It times the whole use case: finding a page of 50, loading those entries, working out their matches
and counting the clips that were not analysed. It also checks that both databases give the same hits.
Each analysed entry has a scene, and some two, with made-up embeddings. A search by meaning is timed
without embedding its description. With --keep, the databases stay in FOLDER, and a later run fills them
only as far as they fall short.
"""

import argparse
import itertools
import random
import tempfile
import time
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import NormalDist

import numpy as np
import sqlalchemy as sa

from cutline.core.store.tables.jobs import jobs
from cutline.features.library.query import Query
from cutline.features.library.records import AnalysisState, AnalysisStatus, Entry, Source
from cutline.features.library.service.meaning import Meaning
from cutline.features.library.service.search import search
from cutline.features.library.store import search_index
from cutline.features.library.store.embeddings import row_of
from cutline.features.library.tables import analyses, embeddings, library, search_rows
from cutline.media.tagging.records import ANALYSES, Description, Embeddings, Finding
from cutline.media.tagging.settings import DEFAULT_MIN_MEANING_SCORE
from cutline.media.tagging.vocabulary import read_vocabulary
from tests.support.factories import create_job
from tests.support.installation import Installation
from tests.support.library import clip_facts
from tests.support.postgres import Cluster

QUERIES_PER_KIND = 30
BATCH = 2000
START = datetime(2026, 1, 1, tzinfo=UTC)
DISCLAIMER = "Your capital is at risk"

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = ["".join(parts) for parts in itertools.islice(itertools.product(SYLLABLES, repeat=3), 0, 210_000, 7)]
# Zipf's law, as in real text: the commonest word is in nearly every entry.
WEIGHTS = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LABELS = read_vocabulary(None)
SHAPES = [clip_facts(size) for size in [(1080, 1920)] * 7 + [(1920, 1080)] * 2 + [(1080, 1080)]]


MODEL = "model@1"
DIMENSIONS = 768


def sentence(draw, length):
    return " ".join(draw.choices(WORDS, cum_weights=WEIGHTS, k=length))


def make_entry(number):
    """About 45 words. One in twenty is not analysed, one in ten is another tenant's."""
    draw = random.Random(number)
    texts = {
        "label": draw.sample(LABELS, 3),
        "text": [sentence(draw, 5), sentence(draw, 4), *[DISCLAIMER] * (draw.random() < 0.95)],
        "speech": [sentence(draw, 9), sentence(draw, 9)],
    }
    done = draw.random() > 0.05
    status = AnalysisStatus(state=AnalysisState.DONE, model=MODEL, analysed_at=START)
    title = sentence(draw, 4)
    return Entry(
        id=f"clip_{number:08}",
        job_id=f"job_{number:08}",
        tenant="other" if number % 10 == 0 else "default",
        name=title,
        reference=f"sku-{number}",
        sha256=f"{number:064x}",
        facts=draw.choice(SHAPES),
        texts=[title, f"${draw.randint(5, 300)}.90"],
        texts_source=Source.OVERLAY,
        created_at=START + timedelta(minutes=5 * number),
        analyses=dict.fromkeys(ANALYSES, status if done else AnalysisStatus(state=AnalysisState.OFF)),
        findings={
            source: tuple(
                Finding(text=text, confidence=draw.random(), start=1, end=4) for text in found if done
            )
            for source, found in texts.items()
        },
        corrections=(),
    )


def embedding_row(entry):
    number = int(entry.sha256, 16)
    spans = [(0, 6), (6, 12)][: 1 + (number % 4 == 1)]
    vectors = np.random.default_rng(number).integers(-127, 128, len(spans) * DIMENSIONS, np.int8).tobytes()
    return row_of(entry, MODEL, Embeddings(spans=spans, vectors=vectors))


def describe(self, text):
    """Stands in for the model. The text is the share of scenes that fit it, and a seed."""
    share, seed = text.split()
    weights = np.random.default_rng(int(seed)).normal(size=DIMENSIONS)
    bias = DEFAULT_MIN_MEANING_SCORE + NormalDist().inv_cdf(float(share))
    return Description(model=MODEL, weights=weights.tolist(), bias=bias)


def rows_of(entries):
    """The rows that publishing and tagging write, by table."""
    return {
        library: [
            {column.name: getattr(entry, column.name) for column in library.c}
            | {"facts": entry.facts.model_dump()}
            for entry in entries
        ],
        analyses: [
            {"entry_id": entry.id, "tenant": entry.tenant, "source": source, **vars(entry.analyses[source])}
            | {"found": [vars(finding) for finding in entry.findings[source]]}
            for entry in entries
            for source in ANALYSES
        ],
        embeddings: [embedding_row(entry) for entry in entries if not entry.unanalysed],
        search_rows: [search_index.row_of(entry, postgresql=True) for entry in entries],
    }


def seed(backend, rows):
    template = create_job(backend)
    with backend.database.write() as tx:
        job = tx.execute(sa.select(jobs).where(jobs.c.id == template.id)).one()._asdict()
        job |= {"state": "succeeded", "finished_at": START}
        tx.execute(
            sa.insert(jobs), [job | {"id": row["job_id"], "tenant": row["tenant"]} for row in rows[library]]
        )
        for table, values in rows.items():
            tx.execute(search_index.insert_rows(tx) if table is search_rows else sa.insert(table), values)


def queries(count):
    draw = random.Random(1)

    def spoken(length):
        said = itertools.chain.from_iterable(
            make_entry(draw.randrange(count)).findings["speech"] for _ in range(9)
        )
        return " ".join(next(said).text.split()[:length])

    def day():
        return START + timedelta(minutes=5 * draw.randrange(count))

    kinds = {
        "common word": lambda: Query(q=draw.choice(WORDS[:30])),
        "middling word": lambda: Query(q=draw.choice(WORDS[30:1000])),
        "rare word": lambda: Query(q=draw.choice(WORDS[1000:])),
        "two words": lambda: Query(q=sentence(draw, 2)),
        "four words": lambda: Query(q=spoken(4)),
        "phrase": lambda: Query(q=f'"{spoken(3)}"'),
        "tag and aspect": lambda: Query(tag=[draw.choice(LABELS)], aspect="16:9"),
        "source and date": lambda: Query(q=sentence(draw, 1), source=["speech"], until=day()),
        "phrase not found": lambda: Query(missing=[DISCLAIMER], until=day()),
        "word, not phrase": lambda: Query(q=sentence(draw, 1), missing=[DISCLAIMER]),
    }
    return {kind: [make() for _ in range(QUERIES_PER_KIND)] for kind, make in kinds.items()}


def descriptions():
    draw = random.Random(1)
    kinds = {
        "1% fit": lambda n: Query(q=f"0.01 {n}", meaning=True),
        "half fit": lambda n: Query(q=f"0.5 {n}", meaning=True),
        "with an aspect": lambda n: Query(q=f"0.1 {n}", meaning=True, aspect="16:9"),
        "with a rare tag": lambda n: Query(q=f"0.1 {n}", meaning=True, tag=[draw.choice(LABELS)]),
        "not a phrase": lambda n: Query(q=f"0.1 {n}", meaning=True, missing=[DISCLAIMER]),
    }
    return {kind: [make(n) for n in range(QUERIES_PER_KIND)] for kind, make in kinds.items()}


def measure(name, installation, asked):
    """Print the latencies, and return every query's hits."""
    hits, every = [], []
    started = time.perf_counter()
    search(installation.backend, installation.caller, next(iter(asked.values()))[0])
    print(f"{name}: the process's first search took {time.perf_counter() - started:.2f} s")
    for kind, group in asked.items():
        times = []
        for query in group:
            started = time.perf_counter()
            results = search(installation.backend, installation.caller, query)
            times.append((time.perf_counter() - started) * 1000)
            hits.append(([hit.id for hit in results.items], results.not_analysed))
        every += times
        print(f"  {kind:<17} p50 {np.median(times):5.1f} ms, worst {max(times):5.1f} ms")
    print(f"  all: p50 {np.median(every):.1f} ms, p95 {np.percentile(every, 95):.1f} ms")
    return hits


def settle(backend):
    """What autovacuum does by itself soon after a load."""
    with backend.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")


def entries_in(backend):
    with backend.database.read() as tx:
        return tx.scalar(sa.select(sa.func.count()).select_from(library))


def fill(embedded, server, count):
    stored = {one.backend: entries_in(one.backend) for one in (embedded, server)}
    for first in range(min(stored.values()), count, BATCH):
        rows = rows_of([make_entry(number) for number in range(first, min(first + BATCH, count))])
        for backend in stored:
            if stored[backend] <= first:
                seed(backend, rows)
    if stored[server.backend] < count:
        settle(server.backend)


def compare(embedded, server, count):
    Meaning.describe = describe
    with embedded.backend.database.read() as tx:
        spans = sa.func.sum(sa.func.json_array_length(embeddings.c.spans))
        print(f"{tx.scalar(sa.select(spans).where(embeddings.c.tenant == 'default')):,} scenes are searched")
    for asked in (queries(count), descriptions()):
        ours, theirs = measure("SQLite", embedded, asked), measure("PostgreSQL", server, asked)
        same = sum(one == other for one, other in zip(ours, theirs, strict=True))
        print(f"The same hits in the same order for {same} of {len(ours)} queries, over {count:,} entries")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    with (
        nullcontext(given.keep) if given.keep else tempfile.TemporaryDirectory() as folder,
        Cluster(durable=True, folder=given.keep and given.keep.resolve() / "postgres") as cluster,
        Installation(Path(folder, "embedded")) as embedded,
        Installation(Path(folder, "server"), database_url=cluster.url("postgres")) as server,
    ):
        fill(embedded, server, given.entries)
        compare(embedded, server, given.entries)


if __name__ == "__main__":
    main()
