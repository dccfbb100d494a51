"""The model settings form. It takes keys, and never gives one back."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

from django import forms
from django.utils.functional import keep_lazy_text
from django.utils.translation import gettext, gettext_lazy

from inference.backends import openai_fields
from inference.choice import (
    ADDRESS_VARIABLES,
    KEY_VARIABLES,
    NO_MODEL,
    RECOMMENDED_CLAUDE,
    STORY_VARIABLE,
    UPKEEP_VARIABLE,
    find_endpoint,
    read_variable,
)
from inference.embedding.choice import DEFAULT_EMBEDDER, EMBEDDER_VARIABLE
from inference.endpoints import Service, is_valid_address, is_valid_key, parse_model_name
from inference.interface import ModelError
from inference.key_encryption import seal_key
from inference.models import ModelChoice

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

MAX_NAME_LENGTH = 400
MAX_KEY_LENGTH = 1000
SERVICES = [
    (Service.LOCAL, gettext_lazy("Built in: free and private, but slow and plain")),
    (Service.ANTHROPIC, gettext_lazy("Claude: recommended, needs an API key")),
    (Service.OPENAI, gettext_lazy("OpenAI-compatible: Ollama, LM Studio, llama.cpp, OpenRouter…")),
]
VERBATIM = {"autocapitalize": "off", "autocomplete": "off", "spellcheck": "false"}


@keep_lazy_text
def _fill(message: "StrOrPromise", **values: str) -> str:
    return str(message) % values


def _build_name_field(label: "StrOrPromise", help_text: "StrOrPromise") -> forms.CharField:
    widget = forms.TextInput(VERBATIM)
    return forms.CharField(
        label=label, help_text=help_text, required=False, max_length=MAX_NAME_LENGTH, widget=widget
    )


def _build_key_field() -> forms.CharField:
    # Browsers would otherwise fill in the account's password.
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(
        label=gettext_lazy("API key"), required=False, max_length=MAX_KEY_LENGTH, widget=widget
    )


class ModelChoiceForm(forms.Form):
    service = forms.ChoiceField(
        label=gettext_lazy("Who tells the story"), choices=SERVICES, widget=forms.RadioSelect
    )

    local_model = _build_name_field(
        gettext_lazy("Model"),
        gettext_lazy(
            "A Hugging Face id such as unsloth/Qwen3-4B-GGUF:Q4_K_M, or a GGUF file or a "
            "folder on the server. Leave it empty for the default."
        ),
    )
    anthropic_model = _build_name_field(
        gettext_lazy("Model"),
        _fill(gettext_lazy("Leave it empty for %(model)s."), model=RECOMMENDED_CLAUDE),
    )
    anthropic_key = _build_key_field()
    anthropic_forget_key = forms.BooleanField(
        label=gettext_lazy("Remove the saved key"), required=False
    )
    openai_address = _build_name_field(
        gettext_lazy("Address"),
        gettext_lazy("Such as http://localhost:11434/v1 for Ollama. Leave it empty for OpenAI."),
    )
    openai_model = _build_name_field(gettext_lazy("Model"), gettext_lazy("As the server names it."))
    openai_key = _build_key_field()
    openai_forget_key = forms.BooleanField(
        label=gettext_lazy("Remove the saved key"), required=False
    )
    openai_extra_fields = forms.CharField(
        label=gettext_lazy("Extra request fields"),
        help_text=gettext_lazy(
            'A JSON object to add to every request, such as {"dry_multiplier": 0.8}. '
            "Fields that the server refuses are left out. It isn't encrypted, so put no "
            "key in it."
        ),
        required=False,
        max_length=openai_fields.EXTRA_FIELDS_LIMIT,
        widget=forms.Textarea(VERBATIM | {"rows": "3"}),
    )

    upkeep_model = _build_name_field(
        gettext_lazy("Upkeep model"),
        gettext_lazy(
            "Leave it empty to follow the story model. Otherwise anthropic:MODEL, "
            "openai:MODEL, local:MODEL, or none to do without a model."
        ),
    )
    embedder = _build_name_field(
        gettext_lazy("Embedder"),
        _fill(
            gettext_lazy(
                "Leave it empty for %(model)s, with a second one for other languages (a "
                "470 MB download). Otherwise a Hugging Face id or a folder with an ONNX network, "
                "or none. A change takes effect in the background."
            ),
            model=DEFAULT_EMBEDDER,
        ),
    )

    def __init__(self, data: Any = None, *, choice: ModelChoice) -> None:
        super().__init__(data, initial=_read_initial(choice), label_suffix="")
        self.choice = choice
        for service in KEY_VARIABLES:
            self.fields[f"{service}_key"].help_text = _describe_key(service, choice)
        story_fields = ["service", *(f"{service}_model" for service in Service)]
        self._lock(STORY_VARIABLE, *story_fields)
        self._lock(UPKEEP_VARIABLE, "upkeep_model")
        self._lock(EMBEDDER_VARIABLE, "embedder")
        self._lock(ADDRESS_VARIABLES[Service.OPENAI], "openai_address")

    @property
    def services_with_saved_keys(self) -> set[str]:
        return set(self.choice.sealed_keys)

    def clean_openai_address(self) -> str:
        address = self.cleaned_data["openai_address"].rstrip("/").removesuffix("/chat/completions")
        if address and not is_valid_address(address):
            raise forms.ValidationError(
                gettext_lazy("Enter an address that starts with http:// or https://.")
            )
        if "@" in address or "?" in address:
            raise forms.ValidationError(
                gettext_lazy("Leave passwords and keys out of the address.")
            )
        return address

    def clean_openai_extra_fields(self) -> str:
        text = self.cleaned_data["openai_extra_fields"]
        try:
            openai_fields.parse_extra_fields(text)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def clean_upkeep_model(self) -> str:
        name = self.cleaned_data["upkeep_model"]
        if name and name.lower() != NO_MODEL:
            try:
                parse_model_name(name)
            except ModelError as error:
                raise forms.ValidationError(str(error)) from None
        return name

    def clean(self) -> None:
        typed = self.cleaned_data
        for service in KEY_VARIABLES:
            if not is_valid_key(typed.get(f"{service}_key", "")):
                self.add_error(
                    f"{service}_key", gettext_lazy("This holds characters that no key has.")
                )
        is_choosing = not self.fields["service"].disabled
        if is_choosing and typed.get("service") == Service.OPENAI and not typed.get("openai_model"):
            self.add_error(
                "openai_model", gettext_lazy("Name the model that the server should run.")
            )

    def build_choice(self) -> ModelChoice:
        """Return the choice as the form has it, unsaved. What the environment sets is left be."""
        typed, saved = self.cleaned_data, self.choice
        choice = deepcopy(saved)
        if not self.fields["service"].disabled:
            service = typed["service"]
            default = RECOMMENDED_CLAUDE if service == Service.ANTHROPIC else ""
            model = typed[f"{service}_model"] or default
            choice.story_model = f"{service}:{model}" if model else ""
        for name in ("upkeep_model", "embedder", "openai_address", "openai_extra_fields"):
            if not self.fields[name].disabled:
                setattr(choice, name, typed[name])

        for service in KEY_VARIABLES:
            address = find_endpoint(service, choice).address
            has_moved = address != find_endpoint(service, saved).address
            if key := typed[f"{service}_key"]:
                choice.sealed_keys[service] = seal_key(key, address=address)
            elif has_moved or typed[f"{service}_forget_key"]:
                choice.sealed_keys.pop(service, None)
        return choice

    def _lock(self, variable: str, *names: str) -> None:
        if read_variable(variable):
            for name in names:
                self.fields[name].disabled = True
                self.fields[name].help_text = gettext(
                    "Set by %(variable)s, which wins over this page."
                ) % {"variable": variable}


def _read_initial(choice: ModelChoice) -> dict[str, str]:
    """Return what is in force. The environment's address may hold a password, so it stays out."""
    try:
        service, model = parse_model_name(read_variable(STORY_VARIABLE) or choice.story_model)
    except ModelError:
        service, model = Service.LOCAL, ""
    is_address_fixed = read_variable(ADDRESS_VARIABLES[Service.OPENAI])
    return {
        "service": service,
        f"{service}_model": model,
        "openai_address": "" if is_address_fixed else choice.openai_address,
        "openai_extra_fields": choice.openai_extra_fields,
        "upkeep_model": "" if read_variable(UPKEEP_VARIABLE) else choice.upkeep_model,
        "embedder": "" if read_variable(EMBEDDER_VARIABLE) else choice.embedder,
    }


def _describe_key(service: Service, choice: ModelChoice) -> str:
    endpoint, variable = find_endpoint(service, choice), KEY_VARIABLES[service]
    if not endpoint.key:
        need = gettext("Servers on your own machine rarely need one.")
        kept = gettext("It is stored encrypted, and never shown again.")
        return f"{need} {kept}" if service is Service.OPENAI else kept
    if endpoint.key == read_variable(variable):
        return gettext(
            "%(variable)s is set. If you choose this service, that key goes to %(host)s, "
            "and wins over one typed here."
        ) % {"variable": variable, "host": endpoint.host}
    return gettext(
        "A key for %(host)s is saved. Leave this empty to keep it; a new address drops it."
    ) % {"host": endpoint.host}
