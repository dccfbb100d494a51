"""A small classifier that says what each sentence of a post does, with no language model."""
