"""Small pictures drawn for the imaging tests and benchmark, and the reference metric."""

import io

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageDraw, ImageFont
from ssimulacra2.ssimulacra2 import compute_ssimulacra2

from cutline.media.imaging.metric import BACKGROUNDS

SECRET = b"51 Secret Street"


def photo(width=256, height=240, seed=1):
    """Coloured clouds with detail at every scale, as a camera gives."""
    random = np.random.default_rng(seed)
    total = np.full((height, width, 3), 128.0)
    for grain in (64, 16, 4, 2):
        shape = (height // grain + 2, width // grain + 2)
        layer = random.normal(size=(*shape, 1)) + random.normal(size=(*shape, 3)) * grain / 100
        total += cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) * 3 * grain**0.5
    return total.clip(0, 255).astype(np.uint8)


def cut_out(pixels):
    """*pixels* inside a soft-edged oval, and transparent around it."""
    height, width = pixels.shape[:2]
    alpha = np.zeros((height, width), np.uint8)
    cv2.ellipse(alpha, (width // 2, height // 2), (width // 3, height // 3), 0, 0, 360, 255, -1, cv2.LINE_AA)
    return np.dstack([pixels * (alpha > 0)[..., None], alpha])


def logo():
    image = Image.new("RGBA", (240, 120))
    draw = ImageDraw.Draw(image)
    draw.ellipse((10, 20, 90, 100), fill="#00bdf2")
    draw.text((100, 40), "Acme", fill="#d02040", font=ImageFont.load_default(44))
    return np.asarray(image)


def card(lines, size=(400, 240), points=16, ink="black"):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).multiline_text((20, 20), "\n".join(lines), ink, ImageFont.load_default(points))
    return np.asarray(image)


def size_chart():
    return card(
        [f"Size {size}: chest {80 + 6 * n} cm, waist {64 + 6 * n} cm" for n, size in enumerate("SMLX")]
    )


def encode(pixels, image_format, **options):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, image_format, **options)
    return buffer.getvalue()


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def private_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    exif[ExifTags.Base.ImageDescription] = SECRET.decode()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (51.0, 30.0, 1.0)
    return exif.tobytes()


def oracle_score(original, decoded):
    """The `ssimulacra2` package's score. It ignores alpha, so both backgrounds are laid in here."""

    def on(grey, pixels):
        picture = Image.fromarray(pixels).convert("RGBA")
        laid = Image.alpha_composite(Image.new("RGBA", picture.size, (grey, grey, grey)), picture)
        return io.BytesIO(encode(np.asarray(laid.convert("RGB")), "BMP"))

    greys = BACKGROUNDS if original.shape[2] == 4 else BACKGROUNDS[:1]
    return min(compute_ssimulacra2(on(grey, original), on(grey, decoded)) for grey in greys)
