"""Read other programs' files into bundles."""
