"""Measures, alerts and replay of clips that were really bought from a loopback provider."""

from cutline.features.monitoring.service.usage import UsageRequest, get_usage, usage_csv
from tests.support.monitoring import EVERYONE, Theatre, total
from tests.support.prometheus import check_firing


def buy(rehearsal, takes, **request):
    rehearsal.steps += [lambda: (rehearsal.pass_time(takes), rehearsal.server.finish())]
    return rehearsal.run(**request)


def test_a_late_result_is_counted_when_it_comes(installation, rehearse):
    """So is its cost, once. Until then the remote job is unresolved."""
    with rehearse(installation) as rehearsal:
        theatre = Theatre(rehearsal.backend, None)
        buy(rehearsal, 100, seconds=1, aspect="9:16")
        rehearsal.server.obeys_cancel = False
        rehearsal.steps += [rehearsal.pass_time]
        rehearsal.run(seconds=1, aspect="9:16")
        assert theatre.stats().now.unresolved_remote_jobs == {"studio": 1}

        rehearsal.server.finish()
        rehearsal.reconcile()

        stats = theatre.stats()
        assert (stats.late_results, stats.now.stored_late_results, stats.now.unresolved_remote_jobs) == (
            1,
            1,
            {},
        )
        (clips,) = stats.remote
        assert (clips.length, clips.format, clips.purchases, clips.timed_out) == ("1s", "9:16", 2, 1)
        assert (clips.seconds.count, clips.seconds.max >= 100) == (1, True)
        assert total(theatre.metrics(), "cutline_late_results_total", provider="studio", outcome="kept") == 1
        header, row = usage_csv(get_usage(rehearsal.backend, EVERYONE, UsageRequest()))
        assert (header.split(",")[-1], row.split(",")[-1]) == ("cost studio USD\r\n", "0.5\r\n")


def test_a_deadline_is_replayed_on_bought_clips_only(installation, rehearse):
    """What a job that timed out would have done with more time is unknown."""
    with rehearse(installation) as rehearsal:
        theatre = Theatre(rehearsal.backend, None)
        buy(rehearsal, 10)
        buy(rehearsal, 400)
        assert buy(rehearsal, 700).state == "timed_out"

        def counts(deadline):
            replay = theatre.replay(deadline_seconds=deadline)
            return replay.would_stop, replay.would_pass, replay.unknown

        assert [counts(deadline) for deadline in (300, 600, 900)] == [(2, 1, 0), (1, 2, 0), (0, 2, 1)]
        replay = theatre.replay(deadline_seconds=300)
        assert (replay.by_stage, list(replay.by_class)) == ({"wait": 2}, ["prompt"])
        assert [buy(rehearsal, takes, deadline_seconds=300).state for takes in (10, 400)] == [
            "succeeded",
            "timed_out",
        ]


def test_a_provider_that_slows_down_raises_an_alert(embedded, rehearse, tmp_path):
    """It names the clips' length and format, although all still succeed."""
    with rehearse(embedded) as rehearsal:
        theatre, scrapes = Theatre(rehearsal.backend, None), []
        for minutes, takes in ((45, 50), (15, 330)):
            assert theatre.alerts() == []
            rehearsal.jump_wall_clock(3600)
            for _ in range(5):
                buy(rehearsal, takes, seconds=1, aspect="9:16")
            scrapes.append((minutes, theatre.metrics()))

        assert [(alert.kind, alert.subject) for alert in theatre.alerts()] == [
            ("remote_time", "studio/1s/9:16")
        ]
    check_firing(tmp_path, scrapes, [{"alertname": "CutlineRemoteTime"}])
