"""The moderator's desk: admin pages for inspecting and correcting memories."""
