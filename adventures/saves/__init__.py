"""Forking adventures and purging deleted ones."""
