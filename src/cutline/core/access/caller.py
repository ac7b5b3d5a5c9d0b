"""Who is asking, and what they may do."""

from __future__ import annotations

import os
import pwd
from enum import StrEnum

from cutline.base.errors import Forbidden
from cutline.base.validation import Frozen, validating
from cutline.core.jobs.names import DEFAULT_TENANT, Tenant


class Role(StrEnum):
    """Each role may do all that the ones before it may."""

    VIEWER = "viewer"
    SUBMITTER = "submitter"
    OPERATOR = "operator"
    ADMIN = "admin"


class Caller(Frozen):
    """What a caller makes belongs to *tenant*. With *all_tenants*, it also sees everyone else's records."""

    actor: str
    role: Role
    tenant: Tenant = DEFAULT_TENANT
    all_tenants: bool = False
    may_read_paths: bool = False

    @classmethod
    def local(cls, tenant: str | None = DEFAULT_TENANT) -> Caller:
        """The system user, who can open the database and so may do anything; None is all tenants."""
        try:
            user = pwd.getpwuid(os.getuid()).pw_name
        except KeyError:  # Containers often run under an id that has no name.
            user = str(os.getuid())
        with validating("tenant"):
            return cls(
                actor=f"local:{user}",
                role=Role.ADMIN,
                tenant=DEFAULT_TENANT if tenant is None else tenant,
                all_tenants=tenant is None,
                may_read_paths=True,
            )

    @property
    def scope(self) -> str | None:
        """The only tenant whose records the caller sees, or None for all."""
        return None if self.all_tenants else self.tenant

    def has(self, role: Role) -> bool:
        ranks = list(Role)
        return ranks.index(self.role) >= ranks.index(role)

    def require(self, role: Role) -> None:
        if not self.has(role):
            raise Forbidden(f"This needs the {role} role, and the key has {self.role}.")
