"""What the sandbox can be told to do. The command line loads this without the sandbox itself."""

from enum import StrEnum

DEFAULT_PORT = 9000
DEFAULT_DELAY_SECONDS = 2.0


class Behaviour(StrEnum):
    """What the sandbox does with a job."""

    SUCCEED = "succeed"
    STALL = "stall"  # Processes until it is cancelled.
    FAIL = "fail"
    IGNORE_CANCEL = "ignore-cancel"  # Succeeds after the delay, cancelled or not.
    HANG = "hang"  # As stall, and never answers a status call until then.
    LOSE_ANSWER = "lose-answer"  # Starts the job, then hangs up on the submit.
