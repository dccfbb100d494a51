"""What a character may do in a game: the schemas, the offer in a prompt, and reading a reply."""
