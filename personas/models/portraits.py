from django.db import models

from personas.models.personas import Persona

VERSION_LENGTH = 16


class Portrait(models.Model):
    """A persona's picture. It has a table to itself so that personas load without it."""

    persona = models.OneToOneField(
        Persona, models.CASCADE, primary_key=True, related_name="portrait"
    )
    image = models.BinaryField()
    version = models.CharField(max_length=VERSION_LENGTH, help_text="Changes with the image.")

    def __str__(self) -> str:
        return f"Portrait of {self.persona}"
