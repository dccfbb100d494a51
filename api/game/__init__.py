"""`/api/game/v1/`: the API that a running game calls, in Django Ninja."""
