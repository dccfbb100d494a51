"""Template filters for the players' pages."""
