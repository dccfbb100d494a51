"""Generate the OpenAPI documents of the game API and the resources API."""
