"""Users, roles, API tokens, invitations and sign-in limits."""

import old_names  # noqa: F401
