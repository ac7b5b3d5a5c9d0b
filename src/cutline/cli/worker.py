"""`cutline worker`."""

from __future__ import annotations

import logging
import time
from typing import Annotated

from typer import Option

from cutline.core.registry import load_everything
from cutline.terminal.foreground import SIGNAL_POLL_SECONDS, stop_signals


def worker(
    slots: Annotated[
        int | None, Option(min=1, max=256, help="Renders at once.", show_default="one a core")
    ] = None,
) -> None:
    """Run queued jobs until stopped. On SIGTERM it finishes its renders, or hands them back."""
    with stop_signals() as caught:
        from cutline.base.cores import available_cores
        from cutline.base.open_files import raise_file_limit
        from cutline.core.backend import Backend
        from cutline.core.execution.worker import Worker
        from cutline.core.settings import load_settings

        logging.getLogger("cutline").setLevel(logging.INFO)
        raise_file_limit()
        load_everything()
        with Backend(load_settings()) as backend, Worker(backend, slots=slots or available_cores()):
            while not caught:
                time.sleep(SIGNAL_POLL_SECONDS)
