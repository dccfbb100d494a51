"""Services for world creators, shared by the admin and the API."""
