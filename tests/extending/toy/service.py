"""Asking for one."""

from cutline.base.identity import identity
from cutline.core.service.submitting import submit


def submit_flock(backend, caller, flock, **how):
    return submit(backend, caller, "toy", request=identity(flock), make_spec=flock.model_dump, **how)
