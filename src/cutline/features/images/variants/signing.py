"""Signed URLs, which let whoever holds them fetch one image at one width."""

from __future__ import annotations

import hmac
from dataclasses import dataclass
from urllib.parse import urlencode

from cutline.features.images.settings import DeliverySettings

SIGNATURE_BYTES = 16


@dataclass(frozen=True, kw_only=True)
class Link:
    """What a signature covers. *policy_version* only gives caches a new URL after a change of policy."""

    image_id: str
    width: int | None
    policy_version: str | None = None
    expires: int | None = None  # Unix time.

    def signature(self, image_secret: str, settings: DeliverySettings) -> str:
        """Each image has a secret of its own in the database, so servers need no shared setting."""
        key = image_secret + settings.url_secret.get_secret_value()
        covered = repr((self.image_id, self.width, self.policy_version, self.expires))
        return hmac.digest(key.encode(), covered.encode(), "sha256")[:SIGNATURE_BYTES].hex()

    def is_signed_by(self, signature: str, image_secret: str, settings: DeliverySettings) -> bool:
        return hmac.compare_digest(signature.encode(), self.signature(image_secret, settings).encode())

    def url(self, base_url: str, image_secret: str, settings: DeliverySettings) -> str:
        query = {
            "width": self.width,
            "v": self.policy_version,
            "expires": self.expires,
            "signature": self.signature(image_secret, settings),
        }
        given = urlencode({name: value for name, value in query.items() if value is not None})
        return f"{(settings.public_url or base_url).rstrip('/')}/v1/images/{self.image_id}/content?{given}"


def expiry(now: float, settings: DeliverySettings) -> int | None:
    """One to two lifetimes from *now*, so that the URLs made during a whole lifetime are the same."""
    lifetime = settings.url_seconds
    return None if lifetime is None else (int(now) // lifetime + 2) * lifetime
