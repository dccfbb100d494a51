"""Linking a game's player id to a site account, which merges the two players."""
