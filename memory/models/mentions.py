from django.db import models

from memory.models.bank import Mind
from memory.models.notes import Note
from prose.proper_names import LONGEST_NAME

KEY_LENGTH = 16


class Mention(models.Model):
    """A claim's use of what may be a name. It counts while the claim does."""

    mind = models.ForeignKey(Mind, models.CASCADE, related_name="+", db_index=False)
    note = models.ForeignKey(Note, models.CASCADE, related_name="mentions")
    name = models.CharField(max_length=LONGEST_NAME)
    key = models.CharField(max_length=KEY_LENGTH, help_text="The same for all forms of the name.")
    term = models.CharField(max_length=LONGEST_NAME, help_text="What the name is looked up by.")
    clues = models.PositiveSmallIntegerField(help_text="Flags of `prose.proper_names.Clue`.")
    struck = models.BooleanField(default=False, help_text="The player took it off the cards.")
    wording = models.TextField(blank=True, help_text="The player's, which cards have in its place.")

    class Meta:
        indexes = (models.Index(fields=["mind", "term"]), models.Index(fields=["mind", "key"]))

    def __str__(self) -> str:
        return self.name
