"""What `erasure.completed` promises, and what becomes of shared uploads."""

import random
import sqlite3
from contextlib import closing

import psycopg
import pytest

from cutline.core.audit.service import verify_audit
from cutline.core.chores.schedule import quick_pass
from cutline.core.hooks import Hooks
from cutline.core.jobs.names import new_id
from cutline.core.store import intents
from cutline.core.store.trail import lock_job, update_job
from cutline.features.erasure.service.jobs import erase_job, erase_tenant
from cutline.features.erasure.store import erasures, residue
from tests.support.api import cancel_job, new_job, problem
from tests.support.factories import cancel, claim, create_job, draw_photos
from tests.support.factories import new_job as job_to_create
from tests.support.installation import TINY, Installation

SECRET = "zebrafish"


def is_complete(installation, job_id):
    return installation.events(job_id)[-1].type == "erasure.completed"


def files_with_secret(installation):
    files = filter(lambda path: path.is_file(), installation.home.rglob("*"))
    return [path.name for path in files if SECRET.encode() in path.read_bytes().lower()]


def publish_secret(installation):
    photos = draw_photos(installation.folder / SECRET)
    (photos / f"{SECRET}.txt").write_text("This file is passed over, with a warning.")
    with installation.client() as cutline:
        cutline.cancel(cutline.submit(photos, queue=True, title=SECRET, **TINY), reason="late", note=SECRET)
        return cutline.wait(cutline.submit(photos, title=SECRET, reference=SECRET, **TINY))


def test_completion_waits_for_a_reader_of_the_log(embedded):
    """The command says so, and any later one finishes the erasure."""
    job = create_job(embedded.backend, reference=SECRET)
    with closing(sqlite3.connect(embedded.home / "cutline.db", isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM jobs").fetchall()

        assert "waiting for another program to finish reading" in embedded.run("erase", "job", job.id).stdout
        assert not is_complete(embedded, job.id)
        reader.execute("COMMIT")
        embedded.run("jobs", "list")

        assert is_complete(embedded, job.id)
        assert files_with_secret(embedded) == []


def test_nothing_is_complete_before_the_search_index_is_scrubbed(embedded, monkeypatch):
    """A process that dies between the two leaves the rest to the next."""
    job = publish_secret(embedded)
    with monkeypatch.context() as patch:
        patch.setattr(residue, "all_hooks", lambda: [Hooks(scrub=lambda database: 1 / 0)])
        with pytest.raises(ZeroDivisionError):
            erase_tenant(embedded.backend, embedded.caller, "default")
    assert not is_complete(embedded, job.id)

    quick_pass(embedded.backend)

    assert is_complete(embedded, job.id)
    assert files_with_secret(embedded) == []


def test_no_copy_stays_in_pages_that_rows_have_moved_out_of(embedded):
    """SQLite's `secure_delete` misses those."""
    chance, backend = random.Random(1), embedded.backend
    with backend.database.write() as tx:
        jobs = []
        for number in range(600):
            text = f"{chance.random()} {SECRET if number % 2 else 'plain'}"
            jobs.append(
                intents.create(tx, job_to_create(reference=text, spec={"x": text * chance.randint(1, 20)}))
            )
            update_job(tx, chance.choice(jobs[-8:]), stage="s" * chance.randint(0, 400))
        for job in jobs[1::2]:
            erasures.request_erasure(tx, lock_job(tx, job.id), actor="local:test")

    assert erase_job(backend, embedded.caller, jobs[1].id).erasure.complete
    assert files_with_secret(embedded) == []


def test_a_large_file_is_not_rewritten_under_a_running_job(embedded, monkeypatch):
    """That could cost the job its lease."""
    monkeypatch.setattr(residue, "REWRITE_AT_ONCE_BYTES", 1)
    backend = embedded.backend
    job, running = create_job(backend), create_job(backend)
    lease = claim(backend, running)

    assert "no job is running" in erase_job(backend, embedded.caller, job.id).erasure.waiting_for
    backend.leases.rescue(running.id, lease.execution_id, known_dead=True)
    assert erase_job(backend, embedded.caller, job.id).erasure.complete


def test_postgresql_keeps_no_copy_in_its_statistics(postgres, tmp_path):
    """Of columns, expression indexes or extended statistics, also in tables that the erasure leaves empty."""
    url = postgres.create_database()
    with (
        Installation(tmp_path, database_url=url) as installation,
        psycopg.connect(url, autocommit=True) as owner,
    ):

        def quoting():
            views = ("pg_stats", "pg_stats_ext", "pg_stats_ext_exprs")
            query = "SELECT count(*) FROM {} s WHERE s::text ILIKE %s"
            return [
                view for view in views if owner.execute(query.format(view), [f"%{SECRET}%"]).fetchone()[0]
            ]

        for _ in range(2):
            job = publish_secret(installation)
        for table, column, path in (
            ("jobs", "reference", "spec->'promo'->>'title'"),
            ("library", "name", "texts->>0"),
        ):
            owner.execute(f"CREATE INDEX ON {table} (({path}))")
            owner.execute(f"CREATE STATISTICS {table}_pairs (mcv) ON tenant, {column} FROM {table}")
            owner.execute(f"CREATE STATISTICS {table}_lowered ON (lower({column})) FROM {table}")
        owner.execute("ANALYZE")
        assert len(quoting()) == 3

        assert erase_tenant(installation.backend, installation.caller, "default").erasure.complete

        assert (quoting(), is_complete(installation, job.id)) == ([], True)
        owner.execute("VACUUM FULL")
        owner.execute("CHECKPOINT")
        holding = owner.execute(
            "SELECT file FROM pg_database, concat('base/', oid, '/') folder, pg_ls_dir(folder) file"
            " WHERE datname = current_database() AND position(%s IN pg_read_binary_file(folder || file)) > 0",
            [SECRET.encode()],
        )
        assert holding.fetchall() == []


def test_erasing_a_tenant_takes_files_that_no_row_names(installation):
    """Those of jobs that a restore lost, partial files, and working folders of killed processes."""
    backend = installation.backend
    job = create_job(backend)
    lease = claim(backend, job)
    cancel(backend, job)
    backend.leases.rescue(job.id, lease.execution_id, known_dead=True)
    backend.storage.put(f"default/jobs/{new_id('job')}/late-result.mp4", SECRET.encode())
    for path in (f"media/default/jobs/{new_id('job')}/video.mp4#1", f"scratch/{lease.execution_id}/source-0"):
        (installation.home / path).parent.mkdir(parents=True)
        (installation.home / path).write_text(SECRET)

    assert erase_tenant(backend, installation.caller, "default").erasure.complete
    assert files_with_secret(installation) == []


@pytest.fixture
def image(api, photos):
    files = {"file": ("mug.jpg", (photos / "1.jpg").read_bytes())}
    return api.admin.post("/v1/images?precompute=false", files=files).json()


def is_stored(api, image):
    return api.admin.get(f"/v1/images/{image['id']}").is_success


def test_an_upload_that_another_job_uses_needs_a_choice(api, image):
    """Until then nothing is erased. One that is kept goes with the last job that uses it."""
    first, second = (new_job(api.admin, images=[{"id": image["id"]}]) for _ in range(2))

    refusal = problem(api.admin.post(f"{first}/erase"), 409, "shared_uploads")["detail"]
    assert all(name in refusal for name in (image["id"], "mug.jpg", second.rpartition("/")[2]))
    assert api.admin.get(first).json()["state"] == "queued"

    erased = api.admin.post(f"{first}/erase", json={"shared_uploads": "keep"}).json()["erasure"]
    assert (erased["complete"], [kept["id"] for kept in erased["kept_uploads"]]) == (True, [image["id"]])
    assert api.admin.post(f"{first}/erase").is_success
    assert is_stored(api, image)

    assert api.admin.post(f"{second}/erase").json()["erasure"]["complete"]
    assert (is_stored(api, image), api.installation.stored_keys("default")) == (False, [])


def test_a_kept_upload_can_be_erased_after_all(api, image, installation):
    """That erasure is complete only when the last job that was accepted with the upload has ended."""
    first, second = (new_job(api.admin, images=[{"id": image["id"]}]) for _ in range(2))
    job_id = first.rpartition("/")[2]
    assert "--shared-uploads" in installation.run("erase", "job", job_id, expect=2).stderr
    assert image["id"] in installation.run("erase", "job", job_id, "--shared-uploads", "keep").stdout

    erased = api.admin.post(f"{first}/erase", json={"shared_uploads": "erase"}).json()["erasure"]

    assert erased["waiting_for"] == "other jobs that use its uploads to end"
    assert (is_stored(api, image), is_complete(installation, job_id)) == (False, False)
    cancel_job(api.admin, second)
    assert api.admin.post(f"{first}/erase").json()["erasure"]["complete"]
    assert (installation.stored_keys("default"), is_complete(installation, job_id)) == ([], True)
    assert verify_audit(installation.backend, installation.caller).ok


def test_an_upload_that_a_page_shows_needs_a_choice(api, image):
    """A signed URL that has been used is the sign of that."""
    path = new_job(api.admin, images=[{"id": image["id"]}])
    shown = api.anonymous().get(image["url"]).content

    assert "signed URL" in problem(api.admin.post(f"{path}/erase"), 409, "shared_uploads")["detail"]
    api.admin.post(f"{path}/erase", json={"shared_uploads": "keep"}).raise_for_status()
    assert api.anonymous().get(image["url"]).content == shown


def test_erasing_a_batch_asks_the_same(api, image, installation):
    """And its completion covers the text of listings that never became jobs."""
    feed = f"id,title,image\n{SECRET},{SECRET},http://127.0.0.1/1.jpg\n".encode()
    batch = api.admin.post("/v1/batches", files={"file": (f"{SECRET}.csv", feed)}).json()
    spec = installation.job(new_job(api.admin, images=[{"id": image["id"]}]).rpartition("/")[2]).spec
    create_job(installation.backend, spec=spec, batch_id=batch["id"])

    problem(api.admin.post(f"/v1/batches/{batch['id']}/erase"), 409, "shared_uploads")
    erased = installation.json("erase", "batch", batch["id"], "--shared-uploads", "keep")["erasure"]

    assert (erased["complete"], len(erased["kept_uploads"]), is_stored(api, image)) == (True, 1, True)
    assert files_with_secret(installation) == []


def test_the_other_tries_of_an_erased_job_are_named(installation):
    """Earlier and later ones, also past one that is erased, until none is left."""
    backend = installation.backend
    first = create_job(backend)
    second, twin = (create_job(backend, retry_of=first.id) for _ in range(2))
    third = create_job(backend, retry_of=second.id)
    create_job(backend)

    def erase(job):
        return erase_job(backend, installation.caller, job.id).erasure.other_tries

    assert erase(second) == [first.id, twin.id, third.id]
    assert f"cutline erase job {third.id}" in installation.run("erase", "job", first.id).stdout
    assert (erase(third), erase(twin)) == ([twin.id], [])
