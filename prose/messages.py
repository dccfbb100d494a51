"""Mark a message for translation where it is shown. It is stored, sent and logged in English."""


def gettext_noop(message: str) -> str:
    """Like Django's, but it needs no settings, so any module may call it as it is imported."""
    return message
