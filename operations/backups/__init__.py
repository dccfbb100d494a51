"""Backups: the whole database in one file, which restores to SQLite or PostgreSQL."""
