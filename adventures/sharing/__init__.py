"""Playing with friends: guests, presence, and what each may read and undo."""
