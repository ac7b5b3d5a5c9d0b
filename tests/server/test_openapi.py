"""Every route against its description, with requests that schemathesis makes up.

No worker runs, so none of the URLs in those requests is fetched. CUTLINE_TEST_EXAMPLES asks for a longer run.
"""

import os
from unittest.mock import Mock

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from cutline.features.promo.service.previews import Preview
from cutline.fetching.errors import FetchError
from cutline.fetching.sockets import Network
from tests.support.api import PROMO, cancel_job, in_process, new_job

EXAMPLES = int(os.environ.get("CUTLINE_TEST_EXAMPLES", "4"))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(autouse=True)
def no_way_out(monkeypatch):
    """Any other route than previews that sent a request would be a server error here, and reach nothing."""
    monkeypatch.setattr(Preview, "_download", Mock(side_effect=FetchError("refused", retryable=False)))
    monkeypatch.delattr(Network, "__init__")


def test_the_document_describes_every_operation(embedded_api):
    """Each has a name of its own, a description, and errors that are problem documents."""
    document = embedded_api.anonymous().get("/openapi.json").json()
    operations = [operation for path in document["paths"].values() for operation in path.values()]

    schemathesis.openapi.from_dict(document).validate()
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    assert [operation["operationId"] for operation in operations if not operation.get("description")] == []
    errors = [
        answer for one in operations for status, answer in one["responses"].items() if int(status) >= 400
    ]
    assert {kind for answer in errors for kind in answer["content"]} == {"application/problem+json"}
    assert list(document["webhooks"]) == ["job-ended"]


def test_no_request_causes_a_server_error_or_an_undocumented_answer(installation, photos):
    """Half of the requests name records that exist, so that they get past the 404."""
    with in_process(installation) as api:
        client = api.client(tenant=None)
        schema = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
        ended = new_job(client, webhook_url="http://127.0.0.1/hook")
        cancel_job(client, ended)
        feed = "id,title,image\n1,Mug,http://127.0.0.1/1.jpg\n"
        known = {
            "job_id": ended.rpartition("/")[2],
            "key_id": api.key().id,
            "image_id": client.post("/v1/images", files={"file": (photos / "1.jpg").read_bytes()}).json()[
                "id"
            ],
            "batch_id": client.post("/v1/batches", files={"file": ("feed.csv", feed)}).json()["id"],
        }
        operations = [result.ok() for result in schema.get_all_operations()]
        failures = []
        # What removes a record goes last.
        for operation in sorted(operations, key=lambda one: "erase" in one.path or one.method == "delete"):
            try:
                exercise(operation, api.url, client.key.key, known)
            except (Exception, BaseExceptionGroup) as failure:
                failures.append(f"{operation.label}: {failure!r}")
        assert not failures, "\n\n".join(failures)


def exercise(operation, url, key, known):
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode), st.booleans())
    def check(case, is_made_up):
        if not is_made_up:
            make_plausible(case, known)
        if case.path.endswith("/stream"):
            case.query = {"seconds": 0}
        case.call_and_validate(url, headers={"Authorization": f"Bearer {key}"}, checks=CHECKS, timeout=120)

    check()


def make_plausible(case, known):
    case.headers.pop("Cutline-Tenant", None)
    case.path_parameters.update((name, known[name]) for name in known.keys() & case.path_parameters.keys())
    if isinstance(case.body, dict) and case.body.get("kind") == "promo":
        case.body |= PROMO
