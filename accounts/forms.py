from django.contrib.auth.forms import UserCreationForm
from django.forms import TextInput

from accounts.models import User


class NewAccountForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]
        widgets = {"username": TextInput(attrs={"autocomplete": "username"})}
        help_texts = {"username": "Letters, digits and @ . + - _"}
