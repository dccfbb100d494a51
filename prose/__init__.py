"""Pure functions on text: words, sentences, key matching and macros."""

import old_names  # noqa: F401
