"""Language models, embedders and token counts."""

import old_names  # noqa: F401
