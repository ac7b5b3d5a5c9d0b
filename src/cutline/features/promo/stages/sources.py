"""Fetch a promo's pictures and clips, and settle what depends on the clips: its length and its lineage."""

from __future__ import annotations

from cutline.base.warning import ResultWarning
from cutline.core.execution.run import Run
from cutline.features.images.stages import fetch as fetching
from cutline.features.lineage import store as lineage
from cutline.features.promo import PROMO
from cutline.features.promo.service.sources import readable
from cutline.features.promo.stages.work import PromoWork
from cutline.features.promo.store.clips import publishers


def fetch(run: Run, work: PromoWork) -> dict[str, int]:
    if any(source.kind == "job" for source in work.sources):
        work.sources = run.write(lambda tx, job: [readable(tx, job.tenant, one) for one in work.sources])
    detail = fetching.fetch(run, work)
    shown = zip(work.positions, work.fetched, strict=True)
    unnamed = (one.source_id for position, one in shown if work.spec.sources[position].kind != "job")
    # A bought clip is no less generated for having been saved to a file first.
    if files := work.clips.keys() & unnamed:
        known = run.write(lambda tx, job: publishers(tx, job.tenant, files))
        if run.job.batch_id:
            _leave_out(run, work, {sha256 for sha256, (_, kind) in known.items() if kind == PROMO})
        used = [known[one.source_id][0] for one in work.fetched if one.source_id in known]
        run.write(lambda tx, job: lineage.link(tx, job, used))
    work.spec = work.spec.settled(work.positions, work.footage)
    return detail


def _leave_out(run: Run, work: PromoWork, rendered: set[str]) -> None:
    """A feed's video column may hold the listing's last video, with its old price. The first source stays."""
    shown = list(zip(work.positions, work.sources, work.fetched, strict=True))
    for position, source, fetched in shown[:0:-1]:
        if fetched.source_id in rendered:
            message = f"A clip was left out. {source.name} is a video that Cutline made."
            run.warn(ResultWarning(code="clip_skipped", message=message))
            shown.remove((position, source, fetched))
    work.positions, work.sources, work.fetched = map(list, zip(*shown, strict=True))
