"""The turn log, players, provenance, jobs and the writing of replies."""

import old_names  # noqa: F401
