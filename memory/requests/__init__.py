"""A player's requests to remember and to forget, which are carried out before the reply."""
