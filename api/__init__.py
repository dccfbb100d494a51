"""The game API, the resources API and the OpenAI-compatible `/v1/`."""
