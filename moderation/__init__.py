"""Inspecting and editing memories, reports, account management, identity links and erasure."""
