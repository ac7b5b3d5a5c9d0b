"""Why S3 failed, in our own words. The original messages would reveal servers, buckets, users and keys."""

from __future__ import annotations

import re

from botocore import exceptions
from botocore.parsers import ResponseParserError

from cutline.base.errors import causes, is_out_of_files

_WRONG_REGION = "the bucket is in another region; check AWS_REGION"
_EXPIRED = "the AWS credentials have expired"
_DENIED = (
    "access is denied; Cutline needs s3:GetObject, s3:PutObject, s3:DeleteObject, s3:ListBucket and"
    " s3:AbortMultipartUpload"
)
_NOT_S3 = "what answered does not speak S3; check AWS_ENDPOINT_URL"
_FULL = "it is full, or over its quota"

_BY_CODE = {
    "NoSuchBucket": "the bucket does not exist; check CUTLINE_STORAGE_URL",
    "InvalidBucketName": "the bucket's name is not valid; check CUTLINE_STORAGE_URL",
    "AccessDenied": _DENIED,
    "AllAccessDisabled": "all access to the bucket is disabled",
    "InvalidAccessKeyId": "it does not know the access key",
    "SignatureDoesNotMatch": "the secret key is wrong",
    "InvalidToken": "the session token is not valid",
    "ExpiredToken": _EXPIRED,
    "TokenRefreshRequired": _EXPIRED,
    "RequestTimeTooSkewed": "this machine's clock is too far from the storage's",
    "PermanentRedirect": _WRONG_REGION,
    "AuthorizationHeaderMalformed": _WRONG_REGION,
    "IllegalLocationConstraintException": _WRONG_REGION,
    "InvalidRegion": _WRONG_REGION,
    "InvalidObjectState": "the file is archived, and must be restored first",
    "SlowDown": "it asks for fewer requests",
    "QuotaExceeded": _FULL,
    "XMinioStorageFull": _FULL,
}
_BY_STATUS = {
    301: _WRONG_REGION,
    401: _DENIED,
    403: _DENIED,
    404: _NOT_S3,
    407: "the proxy wants another user name and password in CUTLINE_PROXY",
    507: _FULL,
}
# The first that is among an error's causes explains it.
_BY_KIND: tuple[tuple[type[BaseException] | tuple[type[BaseException], ...], str], ...] = (
    (exceptions.NoCredentialsError, "no AWS credentials were found; set AWS_PROFILE or AWS_ACCESS_KEY_ID"),
    (exceptions.PartialCredentialsError, "the AWS credentials lack their access key or their secret key"),
    (exceptions.ProfileNotFound, "the profile that AWS_PROFILE names is in neither of AWS's files"),
    (
        (exceptions.ConfigParseError, exceptions.InvalidConfigError),
        "AWS's config or credentials file is faulty",
    ),
    ((exceptions.SSOError, exceptions.TokenRetrievalError), "the AWS sign-in has ended; run `aws sso login`"),
    (exceptions.CredentialRetrievalError, "the source of the AWS credentials failed"),
    (exceptions.InvalidRegionError, "the region's name is not valid; check AWS_REGION"),
    (exceptions.ProxyConnectionError, "the proxy cannot be reached, or refused the connection"),
    (exceptions.SSLError, "TLS failed; for your own certificate authority, set AWS_CA_BUNDLE"),
    (TimeoutError, "it stopped answering"),
    (exceptions.EndpointConnectionError, "it cannot be reached"),
    ((exceptions.HTTPClientError, exceptions.IncompleteReadError), "the connection was lost"),
    (ResponseParserError, _NOT_S3),
)


def code_of(error: Exception) -> str:
    """S3's name for the error, if S3 answered."""
    answer = error.response if isinstance(error, exceptions.ClientError) else {}
    return str(answer.get("Error", {}).get("Code") or "")


def cause_of(error: Exception) -> str:
    if is_out_of_files(error):
        return "Cutline has too many files open"
    if isinstance(error, exceptions.ClientError):
        code, status = code_of(error), error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        named = re.fullmatch(r"[A-Z][A-Za-z.]{2,60}", code)
        if error.operation_name.startswith(("AssumeRole", "GetRoleCredentials")):
            cause = "the AWS role could not be assumed"
        else:
            otherwise = "it refused" if status < 500 else "it has a fault of its own"
            cause = _BY_CODE.get(code) or _BY_STATUS.get(status, otherwise)
        return f"{cause} (HTTP {status} {code})" if named else f"{cause} (HTTP {status})"
    if "Tunnel connection failed: 407" in "".join(map(str, causes(error))):
        return _BY_STATUS[407]
    if str(error).startswith("Invalid endpoint"):
        return "the endpoint is not an http(s) URL; check AWS_ENDPOINT_URL"
    for kind, cause in _BY_KIND:
        if any(isinstance(earlier, kind) for earlier in causes(error)):
            return cause
    return f"it did not work ({type(error).__name__})"
