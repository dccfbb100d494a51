"""Column values as JSON, spelled the same whichever database they came from."""

from base64 import b64decode, b64encode
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Field

from memory.models.vectors import STORED_FLOAT, HalfVectorField


def encode_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.astype(STORED_FLOAT).tobytes()
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    return str(value) if isinstance(value, UUID | Decimal) else value


def decode_value(field: "Field[Any, Any]", value: Any) -> Any:
    """Return what `encode_value` was given, or raise ValidationError, ValueError or TypeError."""
    if value is None:
        return None
    if isinstance(field, HalfVectorField):
        return np.frombuffer(b64decode(value, validate=True), STORED_FLOAT)
    if isinstance(field, BinaryField):
        return b64decode(value, validate=True)
    return field.to_python(value)
