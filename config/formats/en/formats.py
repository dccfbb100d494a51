"""Dates as the admin's own lists show them, the same as on Hearsay's pages."""

DATE_FORMAT = "j M Y"
DATETIME_FORMAT = "j M Y, H:i"
