"""The fields with which the studio adds and removes sprites and backdrops."""

from typing import Any

from django import forms
from unfold import widgets

from exchange.limits import BadFile
from exchange.readers.sprite_folders import Sprites, read_sprite_uploads
from exchange.uploads import Upload
from personas import sprites


class SeveralFilesWidget(widgets.UnfoldAdminFileFieldWidget):
    allow_multiple_selected = True


class SpritesField(forms.FileField):
    """Takes pictures and ZIPs of them. One that is left out is a warning, unless all are."""

    def __init__(self) -> None:
        super().__init__(
            label="Sprites",
            required=False,
            help_text="Pictures that are named for emotes, such as joy.png and wary.png, or a ZIP "
            f"of them, such as a SillyTavern sprite folder. {sprites.UPLOAD_RULE}",
            widget=SeveralFilesWidget({"accept": "image/*,.zip"}),
        )

    def clean(self, data: Any, initial: Any = None) -> Sprites:
        try:
            found = read_sprite_uploads(Upload(each.name, each.file) for each in data or ())
        except BadFile as refusal:
            raise forms.ValidationError(str(refusal)) from refusal
        if found.warnings and not found.images:
            raise forms.ValidationError(found.warnings)
        return found


class RemovalsField(forms.TypedMultipleChoiceField):
    """The ids of pictures to remove. Their boxes are beside the pictures, in `_pictures.html`."""

    def __init__(self) -> None:
        super().__init__(coerce=int, required=False)

    def valid_value(self, value: str) -> bool:
        # Someone else may have removed it meanwhile, which is no fault.
        return True
