"""Turning an upload into a portrait or another picture. Only its pixels are kept."""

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
# For a sprite, a backdrop or an imported portrait, which the user seldom made.
LARGE_LIMIT_MB = 50
UPLOAD_LIMIT_MEGAPIXELS = 25
UPLOAD_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
# A tall picture usually has its face above the middle.
_CROP_CENTER = (0.5, 0.25)


def describe_rule(kind: str, limit_mb: int = LARGE_LIMIT_MB) -> str:
    return (
        f"A {kind} is a PNG, JPEG, WebP or GIF of up to {limit_mb} MB "
        f"and {UPLOAD_LIMIT_MEGAPIXELS} megapixels."
    )


UPLOAD_RULE = describe_rule("portrait", UPLOAD_LIMIT_MB)


def encode_portrait(upload: File, *, limit_mb: int = UPLOAD_LIMIT_MB) -> bytes:
    """Return the picture as a small square, or raise `ValidationError`."""
    picture, size = _decode(upload, "portrait", limit_mb), (SIDE_PIXELS, SIDE_PIXELS)
    return _encode(ImageOps.fit(picture, size, Image.Resampling.LANCZOS, centering=_CROP_CENTER))


def encode_whole(upload: File, kind: str, within: tuple[int, int]) -> bytes:
    """Return the picture uncropped and no larger than `within`, or raise `ValidationError`."""
    picture = _decode(upload, kind, LARGE_LIMIT_MB)
    picture.thumbnail(within, Image.Resampling.LANCZOS)
    return _encode(picture)


def check_file_size(size_bytes: int, kind: str, limit_mb: int = LARGE_LIMIT_MB) -> None:
    if size_bytes > limit_mb * 2**20:
        raise ValidationError(f"That file is too large. {describe_rule(kind, limit_mb)}")


def describe_image(image: bytes) -> dict[str, bytes | str]:
    """Return the fields of a row that holds this image."""
    return {"image": image, "version": sha256(image).hexdigest()[:VERSION_LENGTH]}


def set_portrait(persona: Persona, image: bytes) -> None:
    """Store an image that `encode_portrait` made."""
    Portrait.objects.update_or_create(persona=persona, defaults=describe_image(image))


def _decode(upload: File, kind: str, limit_mb: int) -> Image.Image:
    """Return the pixels, upright. One that is too large is refused on its header alone."""
    check_file_size(upload.size, kind, limit_mb)
    rule = describe_rule(kind, limit_mb)
    try:
        with Image.open(upload, formats=UPLOAD_FORMATS) as picture:
            if picture.width * picture.height > UPLOAD_LIMIT_MEGAPIXELS * 10**6:
                raise Image.DecompressionBombError
            return ImageOps.exif_transpose(picture).convert("RGBA")
    except Image.DecompressionBombError as error:
        raise ValidationError(f"That picture is too large. {rule}") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise ValidationError(f"That file can't be read as a picture. {rule}") from error


def _encode(picture: Image.Image) -> bytes:
    encoded = BytesIO()
    picture.save(encoded, "WEBP")
    return encoded.getvalue()
