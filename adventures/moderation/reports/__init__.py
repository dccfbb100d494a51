"""The queue of what players reported and what a watch list caught."""
