"""How a request can fail."""

from __future__ import annotations

from cutline.base.errors import CutlineError


class RequestError(CutlineError):
    """A request that got no usable answer.

    Attributes:
        retryable: Trying again may work, as after a timeout, a reset, a 5xx or a 429.
        maybe_sent: False only if it is certain that no byte of the request left this machine.
        status: The HTTP status, where that is the cause.
        retry_after: The seconds that the server asked us to wait.
    """

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        retryable: bool = False,
        maybe_sent: bool = True,
        status: int | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message, code=code)
        self.retryable = retryable
        self.maybe_sent = maybe_sent
        self.status = status
        self.retry_after = retry_after


class FetchError(RequestError):
    """Its message names the URL, without its secrets."""

    code = "fetch_failed"
