"""A process that lacks the installation's settings destroys nothing."""

import shutil
from datetime import timedelta

import pytest
import sqlalchemy as sa

from cutline import Cutline
from cutline.backend import Backend
from cutline.maintenance.retention import held_back, prune
from cutline.remembering import WrongStorage
from cutline.service.erasure import erase_job
from cutline.settings import Settings
from cutline.store import remembered
from cutline.store.tables.assets import assets
from tests.support.factories import StubClock
from tests.support.installation import TINY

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
