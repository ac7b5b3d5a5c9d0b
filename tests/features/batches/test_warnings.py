"""Nothing that a feed gave is left out of a video in silence."""

import csv

from cutline.base.warning import ResultWarning
from cutline.core.store.trail import lock_job
from cutline.core.store.warnings import add_warnings
from cutline.features.batches.service import results
from cutline.features.batches.service.dry_run import dry_run
from tests.support.rendering import codes

URL = "http://127.0.0.1:9/a.jpg"


def feed(*, title="Mug", features="", pictures=1):
    images = " ".join(f"{URL}?{number}" for number in range(pictures))
    return f"sku,title,features,image\na,{title},{features},{images}\n"


def test_what_planning_cuts_is_named_everywhere(shop):
    """In the dry run, on the job, in the batch's items and in its results."""
    features = "|".join(["z" * 130, *(f"point {number}" for number in range(8))])
    text = feed(title="x" * 600, features=features, pictures=60)
    (planned,) = shop.call(dry_run, *shop.request(text)).items
    batch = shop.create(text)
    (job,) = shop.complete(batch)
    promo = job.spec["promo"]
    assert (len(job.spec["sources"]), len(promo["title"]), len(promo["features"])) == (5, 500, 6)
    assert codes(job) == ["title_cut", "features_left_out", "features_left_out", "pictures_left_out"]
    assert "'point 6', 'point 7'" in job.warnings[2].message
    assert list(job.warnings) == planned.warnings == shop.items(batch)["a"].warnings
    (row,) = csv.DictReader(shop.call(results.results_csv, batch))
    assert "first 5 of 60 pictures" in row["warnings"]


def test_an_unchanged_listing_has_todays_cuts_and_its_videos_own_warnings(shop):
    """One more picture past the limit changes the warning, and not the video."""
    first = shop.create(feed(pictures=2), max_images=1)
    (job,) = shop.complete(first)
    with shop.backend.database.write() as tx:
        add_warnings(
            tx, lock_job(tx, job.id), [ResultWarning(code="picture_enlarged", message="It is tiny.")]
        )
    item = shop.items(shop.create(feed(pictures=3), max_images=1))["a"]
    assert (item.state, codes(item)) == ("unchanged", ["pictures_left_out", "picture_enlarged"])
    assert "first 1 of 3" in item.warnings[0].message


def test_a_listing_that_fits_has_no_warning(shop):
    """Exactly at each limit."""
    (job,) = shop.advance(
        shop.create(feed(title="x" * 500, features="|".join("abcde") + "|" + "z" * 120, pictures=5))
    )
    assert job.warnings == ()
