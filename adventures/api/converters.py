from django.urls.converters import StringConverter


class WordConverter(StringConverter):
    """A slug in any script. Nothing else is worth asking the database about."""

    regex = r"[-\w]+"
