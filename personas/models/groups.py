from django.db import models

from personas.models.characters import Character
from turns.models import Conversation, Group
from turns.models.players import NAME_LENGTH


class GroupChat(models.Model):
    """A group's one transcript, which all its players read and all its characters witness."""

    group = models.OneToOneField(Group, models.CASCADE, related_name="chat")
    conversation = models.OneToOneField(Conversation, models.CASCADE, related_name="group_chat")
    name = models.CharField(max_length=NAME_LENGTH)
    characters = models.ManyToManyField(Character, related_name="group_chats")

    def __str__(self) -> str:
        return self.name
