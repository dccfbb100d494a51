"""A character's notebooks: lines of what it knows of each player and of itself."""
