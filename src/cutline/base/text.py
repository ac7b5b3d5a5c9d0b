"""Text on its way into a database."""

import hashlib


def storable(text: str) -> str:
    """A file name or a server's answer need not be valid text, and PostgreSQL cannot store NUL."""
    return text.encode(errors="replace").decode().replace("\0", "")


def digest(text: str) -> str:
    """What is stored in place of a random secret, or of a caller's key that must not outlive an erasure."""
    return hashlib.sha256(text.encode()).hexdigest()
