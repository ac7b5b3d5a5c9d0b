"""Stored hashes outlive changes to the requests that they were made from."""

import pytest
from pydantic import create_model

from cutline.base.identity import identity, identity_json
from cutline.core.service.submitting import JobOptions
from cutline.features.batches.service.request import BatchRequest
from cutline.media.rendering.promo import Brand, Promo


def with_new_field(model):
    return create_model(model.__name__, __base__=model, novelty=(str, "plain"))


@pytest.mark.parametrize("model", [Promo, Brand, JobOptions, BatchRequest])
def test_a_new_field_counts_only_when_it_is_used(model):
    """At its default, whether given or left out, it changes no hash."""
    grown = with_new_field(model)

    for hashed in (identity, identity_json):
        assert hashed(grown()) == hashed(grown(novelty="plain")) == hashed(model())
        assert hashed(grown(novelty="fancy")) != hashed(model())


def test_a_new_field_of_a_part_changes_no_hash():
    """A brand inside a promo, for one."""
    brand = with_new_field(Brand)
    promo = create_model("Promo", __base__=Promo, brand=(brand | None, None))

    assert identity_json(promo(brand=brand(name="Kiln"))) == identity_json(Promo(brand=Brand(name="Kiln")))
    assert identity(promo(brand=brand(name="Kiln", novelty="fancy")))["brand"]["novelty"] == "fancy"
