"""A process that lacks the installation's settings destroys nothing."""

import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from cutline import Cutline
from cutline.base.errors import Unavailable
from cutline.core.backend import Backend
from cutline.core.chores.retention import held_back, prune
from cutline.core.jobs.record import Dispatch
from cutline.core.remembering import WrongStorage
from cutline.core.settings import Settings
from cutline.core.store import remembered
from cutline.features.batches.service import control
from cutline.features.erasure.service.jobs import erase_job
from cutline.features.images.tables.assets import assets
from tests.support.api import in_process
from tests.support.batches import Shop, mugs
from tests.support.delivery import delivering, upload, variants, wait_until_prepared
from tests.support.factories import StubClock, claim, create_job
from tests.support.installation import TINY
from tests.support.waiting import wait_for
from tests.support.web import WebServer

FOREVER = '[retention]\nsources_days = "forever"\n'


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The settings file of the current folder."""
    monkeypatch.delenv("CUTLINE_CONFIG")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cutline.toml"


def render(installation, photos):
    with installation.client() as cutline:
        return cutline.wait(cutline.submit(photos, **TINY))


def elsewhere(installation, days=0, **settings):
    """A backend, some *days* from now, in a folder without a settings file."""
    clock = StubClock()
    clock.advance(days=days)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(installation.home)
        return Backend(Settings(**installation.settings | settings), clock=clock)


def pruned_elsewhere(installation, days, **settings):
    with elsewhere(installation, days, **settings) as backend:
        removed = prune(backend)
    return removed["cached_assets"], removed["videos"]


def test_prune_elsewhere_keeps_what_the_file_keeps(installation, photos, config):
    """Until the line is taken out of that file. A shorter period is never passed on."""
    config.write_text(FOREVER + "outputs_days = 1\n")
    render(installation, photos)
    assert pruned_elsewhere(installation, 3650) == (0, 0)

    config.write_text("[retention]\nsources_days = 90\n")
    installation.open_backend()
    assert pruned_elsewhere(installation, 89) == (0, 0)

    config.write_text("")
    installation.open_backend()
    assert pruned_elsewhere(installation, 31) == (2, 0)


def test_another_machines_file_of_the_same_name_removes_no_setting(installation, photos, config, monkeypatch):
    """It may only be out of date."""
    config.write_text(FOREVER)
    render(installation, photos)
    config.write_text("")
    monkeypatch.setattr("socket.gethostname", lambda: "another")
    installation.open_backend()

    assert pruned_elsewhere(installation, 3650) == (0, 0)


def test_a_period_that_is_given_is_obeyed(installation, photos, config):
    """For that process only."""
    config.write_text(FOREVER)
    render(installation, photos)
    assert pruned_elsewhere(installation, 9, retention={"sources_days": 7}) == (2, 0)
    render(installation, photos)
    assert pruned_elsewhere(installation, 3650) == (0, 0)


def test_after_an_upgrade_defaults_apply_only_to_new_things(installation, photos):
    """Nobody has said yet how long the old ones were to be kept."""
    render(installation, photos)
    backend = installation.backend
    with backend.database.write() as tx:
        remembered.save(tx, "retention.sources_days", None, source=remembered.UPGRADE, host="")
        first = tx.scalar(sa.select(assets.c.key))
        tx.execute(sa.update(assets).where(assets.c.key == first).values(used_at=tx.now + timedelta(days=1)))

    with elsewhere(installation, 40) as later:
        assert (prune(later)["cached_assets"], held_back(later)) == (1, ["retention.sources_days"])
        later.memory.forget("retention.sources_days")
        assert (prune(later)["cached_assets"], held_back(later)) == (1, [])


def test_a_process_without_the_storage_url_touches_nothing(installation, photos, tmp_path):
    """It would forget files that are still there, and call an erasure complete."""
    installation.settings["storage_url"] = (tmp_path / "store").as_uri()
    job = render(installation, photos)

    with elsewhere(installation, 40, storage_url=None) as lacking:
        for destroy in (prune, lambda backend: erase_job(backend, installation.caller, job.id)):
            with pytest.raises(WrongStorage, match="lacks"):
                destroy(lacking)

    assert installation.events(job.id)[-1].type == "erasure.requested"
    assert erase_job(installation.backend, installation.caller, job.id).erasure.complete
    assert installation.stored_keys("default") == []


def test_storage_may_move_with_its_files(installation, photos, tmp_path):
    """Without them it is refused, also where nothing is remembered, unless the operator gives them up."""
    job = render(installation, photos)
    with installation.backend.database.write() as tx:
        remembered.forget(tx, remembered.STORAGE)
    moved, empty = ((tmp_path / name).as_uri() for name in ("moved", "empty"))
    with (
        elsewhere(installation, storage_url=moved) as early,
        pytest.raises(WrongStorage, match="newest files"),
    ):
        prune(early)

    shutil.copytree(installation.home / "media", tmp_path / "moved", dirs_exist_ok=True)
    with Cutline(Settings(**installation.settings, storage_url=moved)) as cutline:
        cutline.download(job, tmp_path / "video.mp4")
    with elsewhere(installation) as stale, pytest.raises(WrongStorage):
        prune(stale)

    with elsewhere(installation, storage_url=empty) as fresh:
        fresh.memory.forget("storage_url")
        assert prune(fresh)["videos"] == 0


def test_a_worker_without_the_allow_list_leaves_the_job_to_one_that_has_it(installation, photos):
    """It connects to nothing, and uses up no attempt."""
    with WebServer() as web, installation.client() as cutline:
        job = cutline.submit(web.serve_folder("/p", photos) + "/1.jpg", queue=True, **TINY)
        lacking = installation.start("worker", "--slots", 1, fetch_allow=None)
        wait_for(lambda: "job.left_to_others" in lacking.stderr_path.read_text(), "the job to be passed over")

        waiting = cutline.get(job)
        assert (waiting.state, waiting.attempts, waiting.error.code) == ("queued", 0, "settings_missing")
        assert web.received("/p/1.jpg") == []
        installation.start("worker", "--slots", 1)
        assert cutline.wait(job).state == "succeeded"


def test_an_allow_list_that_is_forgotten_refuses_for_good(embedded):
    """The command lists what is remembered, and from where."""
    with WebServer() as web, embedded.client() as cutline:
        job = cutline.submit(web.serve("/1.jpg", b""), queue=True, **TINY)
        listed = {row["name"]: (row["value"], row["source"]) for row in embedded.json("settings")["items"]}
        assert listed["fetch_allow"] == (["127.0.0.1"], "environment")

        embedded.run("settings", "forget", "fetch_allow", fetch_allow=None)
        embedded.start("worker", "--slots", 1, fetch_allow=None)

        assert cutline.wait(job).reason == "address_refused"


def test_an_interrupted_job_is_not_resumed_without_the_allow_list(embedded):
    """It stays queued."""
    backend = embedded.backend
    with WebServer() as web:
        job = create_job(backend, spec={"sources": [{"kind": "url", "location": web.serve("/1.jpg", b"")}]})
        backend.leases.rescue(job.id, claim(backend, job).execution_id, known_dead=True)

        assert "fetch_allow" in embedded.run("jobs", "resume", job.id, fetch_allow=None, expect=1).stderr

    assert embedded.job(job.id).state == "queued"


def test_a_worker_with_the_wrong_storage_does_not_start(embedded, tmp_path):
    """It would publish videos where nobody finds them."""
    embedded.run("jobs", "list", storage_url=(tmp_path / "store").as_uri())

    assert "storage_url" in embedded.run("worker", expect=1).stderr


def test_a_queued_download_is_left_to_a_process_with_the_proxy(installation):
    """Unless this one is told that it needs none. The proxy's password is not stored."""
    installation.settings["proxy"] = "http://user:sesame@127.0.0.1:1"
    spec = {"sources": [{"kind": "url", "location": "http://127.0.0.1/1.jpg"}]}
    job = create_job(installation.backend, spec=spec, dispatch=Dispatch.QUEUE)

    with elsewhere(installation, proxy=None) as lacking, pytest.raises(Unavailable, match="proxy"):
        lacking.require_settings_for(job)
    assert "sesame" not in str(installation.backend.memory.read())
    with elsewhere(installation, proxy="") as direct:
        direct.require_settings_for(job)


def test_a_server_without_the_image_policy_does_not_retire_its_variants(installation):
    """It announces the default policy, which is then the latest."""
    with delivering(installation, images={"formats": ["png"]}) as api:
        image = upload(api.admin)
        wait_until_prepared(api.admin, image)
    del installation.settings["images"], installation.backend
    with in_process(installation) as api:
        wait_for(lambda: len({made["policy_version"] for made in variants(api.admin, image)}) == 2)

    with elsewhere(installation, 1) as later:
        assert prune(later)["image_variants"] == 0
        later.memory.forget("images")
        assert prune(later)["image_variants"] == 2


@pytest.mark.parametrize("setting", ["fetch_allow", "proxy"])
def test_a_batch_or_a_retry_is_not_taken_into_a_process_without_the_network_settings(installation, setting):
    """Nothing changes. It may still be handed to the workers from there."""
    installation.settings["proxy"] = "http://127.0.0.1:1"
    shop = Shop(installation.backend)
    batch = shop.create(mugs(2))
    failed = shop.fail(*shop.advance(batch, 1))
    shop.advance(batch, 0)
    before = shop.call(control.pause_batch, batch, control.Pause())
    del installation.settings[setting]

    with elsewhere(installation) as backend:
        lacking = Shop(backend)
        for attempt in (
            lambda: lacking.call(control.resume_batch, batch, control.Resumption()),
            lambda: lacking.call(control.retry_batch, batch, control.Resumption()),
            lambda: lacking.retry(failed),
        ):
            with pytest.raises(Unavailable, match=setting) as refusal:
                attempt()
            assert (refusal.value.code, shop.view(batch)) == ("settings_missing", before)
        assert lacking.call(control.retry_batch, batch, control.Resumption(), dispatch=Dispatch.QUEUE).queued
