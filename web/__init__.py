"""The players' pages and the WebSocket."""
