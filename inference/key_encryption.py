"""Encrypt saved API keys, so that a database dump or a query log can't leak them."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal_key(key: str, *, address: str) -> str:
    """Encrypt a key so that only this installation can read it, and only for this address."""
    return _build_cipher(address).encrypt(key.encode()).decode()


def unseal_key(sealed: str, *, address: str) -> str:
    """Return the key, or "" if it was sealed for another address or under another secret."""
    if not sealed:
        return ""
    try:
        return _build_cipher(address).decrypt(sealed).decode()
    except InvalidToken:
        return ""


def _build_cipher(address: str) -> Fernet:
    secret = salted_hmac("inference.sealing", address, algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(secret))
