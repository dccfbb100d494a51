from django.contrib.auth.forms import UserCreationForm
from django.forms import TextInput

from accounts.models import User


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        widgets = {"username": TextInput(attrs={"autocomplete": "username"})}
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def refuse_taken_name(self) -> None:
        """For when the name was taken while the password was hashed, as by a double click."""
        self.add_error("username", "That name was taken a moment ago. If that was you, sign in.")
