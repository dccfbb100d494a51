"""`/api/v1/`: worlds, adventures and memories, in Django REST framework."""
