"""The two OpenAPI documents: what their frameworks can't read off the views."""
