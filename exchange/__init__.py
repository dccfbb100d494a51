"""Import and export. Start at `importing` and `exporting`."""
