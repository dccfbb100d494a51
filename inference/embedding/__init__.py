"""Embedders, which turn text into vectors for recall by meaning."""
