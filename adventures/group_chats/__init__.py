"""Chats between several players and characters."""
