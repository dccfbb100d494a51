"""What each mind knows: memories, recall, summaries and notebooks."""

import old_names  # noqa: F401
