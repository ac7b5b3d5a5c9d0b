"""A server with quotas, and what its tenants store."""

from tests.support.delivery import delivering


def limited(installation, **quotas):
    installation.settings["quotas"] = quotas
    return delivering(installation, precompute_slots=0)


def use(client):
    (found,) = client.get("/v1/storage").raise_for_status().json()["items"]
    return found


def amounts(client):
    kinds = (found := use(client))["uploads"]["kinds"] | found["videos"]["kinds"]
    return {kind: (one["bytes"], one["count"]) for kind, one in kinds.items() if any(one.values())}


def listed(client, kind):
    return client.get(f"/v1/storage/{kind}").raise_for_status().json()["items"]


def post(client, route, data, name="file"):
    return client.post(f"/v1/{route}", files={"file": (name, data)})
