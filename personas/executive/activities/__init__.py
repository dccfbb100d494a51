"""What a character does between conversations: one module for each activity."""
