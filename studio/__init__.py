"""The Django admin, in which creators write worlds and moderators inspect memories."""
