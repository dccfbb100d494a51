"""The JavaScript that a world runs at each turn, and its earlier versions."""

from django.conf import settings
from django.db import models

# For the four texts together. The largest public script has half as many characters.
SCRIPT_LIMIT = 4_000_000
HOOKS = ("input", "context", "output")
PARTS = ("library", *HOOKS)


def _source(help_text: str) -> "models.TextField[str, str]":
    return models.TextField(blank=True, default="", max_length=SCRIPT_LIMIT, help_text=help_text)


class Script(models.Model):
    """A world's four texts. They can be megabytes long, so read `World.script_digest` first."""

    world = models.OneToOneField("adventures.World", models.CASCADE, related_name="script")
    library = _source("Put in front of each of the other three.")
    input = _source("Runs on the player's action.")
    context = _source("Runs on the narrator's prompt.")
    output = _source("Runs on the model's reply.")
    enabled = models.BooleanField(
        default=False, help_text="Whether it runs. An imported script is off until you agree."
    )

    # The id of the version that these texts are. `get_script` reads it along with them.
    version = 0

    def __str__(self) -> str:
        return f"The script of {self.world}"

    @property
    def texts(self) -> dict[str, str]:
        return {part: getattr(self, part) for part in PARTS}


class ScriptVersion(models.Model):
    """One save of a script. It holds only what is needed to get back to the texts before it."""

    script = models.ForeignKey(Script, models.CASCADE, related_name="versions")
    at = models.DateTimeField(auto_now_add=True)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    reason = models.CharField(max_length=100, blank=True)
    patches = models.JSONField(default=dict, help_text="For each text that this save changed.")

    def __str__(self) -> str:
        return f"Version {self.pk}"
