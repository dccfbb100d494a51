from django.urls.converters import StringConverter


class WordConverter(StringConverter):
    """A slug in any script. Nothing else is worth asking the database about."""

    regex = r"[-\w]+"


class AnyConverter(StringConverter):
    """A game's id, which may hold slashes and line breaks."""

    regex = r"[\s\S]+"
