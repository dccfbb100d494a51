"""Turning an upload into a portrait. Only its pixels are kept, never the file itself."""

from hashlib import sha256
from io import BytesIO

from django.core.exceptions import ValidationError
from django.core.files import File
from PIL import Image, ImageOps

from personas.models import Persona, Portrait
from personas.models.personas import VERSION_LENGTH

CONTENT_TYPE = "image/webp"
SIDE_PIXELS = 256
UPLOAD_LIMIT_MB = 5
UPLOAD_LIMIT_MEGAPIXELS = 25
UPLOAD_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
UPLOAD_RULE = (
    f"A portrait is a PNG, JPEG, WebP or GIF of up to {UPLOAD_LIMIT_MB} MB "
    f"and {UPLOAD_LIMIT_MEGAPIXELS} megapixels."
)
# A tall picture usually has its face above the middle.
_CROP_CENTER = (0.5, 0.25)


def encode_portrait(upload: File, *, limit_mb: int = UPLOAD_LIMIT_MB) -> bytes:
    """Return the picture as a small square, or raise `ValidationError`."""
    if upload.size > limit_mb * 2**20:
        raise ValidationError(f"That file is too large. {UPLOAD_RULE}")
    try:
        with Image.open(upload, formats=UPLOAD_FORMATS) as picture:
            if picture.width * picture.height > UPLOAD_LIMIT_MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            upright = ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise ValidationError(f"That picture is too large. {UPLOAD_RULE}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise ValidationError(f"That file can't be read as a picture. {UPLOAD_RULE}") from error
    square = ImageOps.fit(
        upright, (SIDE_PIXELS, SIDE_PIXELS), Image.Resampling.LANCZOS, centering=_CROP_CENTER
    )
    encoded = BytesIO()
    square.save(encoded, "WEBP")
    return encoded.getvalue()


def set_portrait(persona: Persona, image: bytes) -> None:
    """Store an image that `encode_portrait` made."""
    version = sha256(image).hexdigest()[:VERSION_LENGTH]
    Portrait.objects.update_or_create(
        persona=persona, defaults={"image": image, "version": version}
    )
