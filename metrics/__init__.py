"""Site-wide totals for Prometheus."""

import old_names  # noqa: F401
