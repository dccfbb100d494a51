"""Playing against real processes while things break. docs/faults.md has the method."""
