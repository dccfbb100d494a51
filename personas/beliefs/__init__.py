"""The claims that a character holds, and how far it believes each.

Nothing is stored for a belief. Its stance is computed from the notes, rumors and feelings that
count, so undo, redo, forgetting and forks need no code here.
"""
