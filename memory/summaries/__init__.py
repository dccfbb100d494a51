"""Summaries of a thread, in a tree: scenes, chapters and longer spans."""
