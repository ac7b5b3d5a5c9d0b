"""Real workers under kill -9, freezes, duplicate deliveries, cancels and a database restart."""

from tests.support.chaos import Chaos
from tests.support.installation import Installation
from tests.support.postgres import Cluster


def test_chaos_on_one_machine(embedded):
    """Every accepted job ends once, with a legal trail and at most one output, and nothing is left over."""
    chaos = Chaos(embedded, seed=1)

    chaos.run(24, jobs_per_fault=6)

    endings = chaos.check()
    assert endings["succeeded"] > 0
    assert chaos.done.keys() == {"kills", "freezes", "duplicate deliveries", "cancels"}


def test_chaos_on_several_machines(postgres, s3_url, tmp_path):
    """The same, for workers that share only PostgreSQL and S3."""
    with (
        Cluster() as cluster,
        Installation(tmp_path, database_url=cluster.create_database(), storage_url=s3_url) as installation,
    ):
        chaos = Chaos(installation, seed=2, cluster=cluster)

        chaos.run(24, jobs_per_fault=6)

        endings = chaos.check()
        assert endings["succeeded"] > 0
        assert chaos.done.keys() == {
            "kills",
            "freezes",
            "duplicate deliveries",
            "cancels",
            "database restarts",
        }
