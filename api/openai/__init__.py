"""`/v1/`: chat with a character from any OpenAI client."""
