"""Read turns into claims. A model or the classifier reads, and code checks the sources."""
