"""Its request over HTTP."""

from typing import Literal

from fastapi import APIRouter

from cutline.core.jobs.options import JobOptions
from cutline.core.jobs.record import Dispatch
from cutline.web.job_requests import Submittable

from .records import Flock
from .service import submit_flock

router = APIRouter()


class JobRequest(Submittable, Flock):
    kind: Literal["toy"]

    def submit(self, backend, caller, key):
        flock, options = self.part(Flock), self.part(JobOptions)
        return submit_flock(backend, caller, flock, options=options, key=key, dispatch=Dispatch.QUEUE)
