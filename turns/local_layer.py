"""The channel layer of one process."""

import time

from channels.layers import InMemoryChannelLayer

CLEANING_SECONDS = 5


class LocalLayer(InMemoryChannelLayer):
    """Channels' own walks every socket and group for each message, so for each chunk of a reply."""

    _cleaned_at = 0.0

    def _clean_expired(self) -> None:
        if time.monotonic() - self._cleaned_at > CLEANING_SECONDS:
            self._cleaned_at = time.monotonic()
            super()._clean_expired()  # type: ignore[misc]
