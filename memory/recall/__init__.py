"""Search a mind's memories by keywords and by meaning."""
