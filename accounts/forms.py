from django.contrib.auth.forms import UserCreationForm
from django.forms import TextInput
from django.utils.translation import gettext_lazy

from accounts.models import User


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        widgets = {"username": TextInput(attrs={"autocomplete": "username"})}
        help_texts = {"username": gettext_lazy("Letters, digits and @ . + - _")}

    def refuse_taken_name(self) -> None:
        """For when the name was taken while the password was hashed, as by a double click."""
        self.add_error(
            "username", gettext_lazy("That name was taken a moment ago. If that was you, sign in.")
        )
