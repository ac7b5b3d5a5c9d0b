"""Draws four pictures of a steel bottle, to try Cutline without photos: python draw_pictures.py FOLDER"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT = 1200, 1800
FLOOR = 1400
TEAL, CORAL, SUN, CREAM = (16, 132, 140), (236, 104, 84), (244, 184, 66), (246, 238, 222)
STEEL, WOOD = (196, 202, 208), (200, 152, 98)


def turned(radii, colour, gloss):
    """A round object lit from the upper left, with one of *radii* for each row of pixels."""
    radii = np.asarray(radii, float)[:, None]
    x = np.arange(-220, 220) + 0.5
    across = np.clip(x / radii, -1, 1)
    slope = np.arctan(np.gradient(radii, axis=0))
    normal = np.stack(
        np.broadcast_arrays(across * np.cos(slope), np.sin(slope), np.sqrt(1 - across**2) * np.cos(slope))
    )
    light = np.clip(np.tensordot([-0.5, 0.35, 0.79], normal, 1), 0, 1)
    shine = gloss * np.exp(-(((across + 0.48) / 0.13) ** 2)) + 0.3 * gloss * np.exp(
        -(((across - 0.84) / 0.07) ** 2)
    )
    paint = np.multiply.outer(0.52 + 0.58 * light, colour).clip(0, 255)
    paint += (255 - paint) * (shine * np.cos(slope) ** 2)[..., None]
    edge = np.clip((radii - np.abs(x)) * np.cos(slope) + 0.5, 0, 1)
    return Image.fromarray(np.dstack([paint, 255 * edge]).astype(np.uint8))


def curve(start, end, rows):
    """Radii that ease from *start* to *end*."""
    return start + (end - start) * (1 - np.cos(np.linspace(0, np.pi, rows))) / 2


def corner(radius, rows):
    """Radii that round off the lower end of a cylinder."""
    return radius - rows + np.sqrt(rows**2 - np.arange(rows) ** 2)


def bottle(colour):
    parts = [
        turned([*corner(76, 16)[::-1], *[76] * 84], WOOD, 0.15),
        turned([70] * 26, STEEL, 0.9),
        turned([*[66] * 14, *curve(66, 156, 170), *[156] * 500], colour, 0.4),
        turned([*[156] * 26, *corner(156, 30)], STEEL, 0.9),
    ]
    image, top = Image.new("RGBA", (440, sum(part.height for part in parts))), 0
    for part in parts:
        image.paste(part, (0, top))
        top += part.height
    badge = Image.new("L", (600, 600))
    pen = ImageDraw.Draw(badge)
    pen.circle((300, 300), 280, outline=255, width=22)
    pen.polygon([(120, 410), (255, 200), (330, 315), (375, 255), (480, 410)], fill=255)
    pen.circle((385, 175), 36, fill=255)
    image.paste((*CREAM, 255), (145, 440), badge.reduce(4))
    return image


def studio(wall, table):
    """A wall with an arch, over a table, lit from the upper left."""
    scene = Image.new("RGB", (2 * WIDTH, 2 * HEIGHT), wall)
    pen = ImageDraw.Draw(scene)
    arch = (400, 2 * FLOOR - 2040, 2 * WIDTH - 400, 2 * HEIGHT)
    pen.rounded_rectangle(arch, WIDTH - 400, fill=tuple(min(level + 16, 255) for level in wall))
    pen.rectangle((0, 2 * FLOOR - 220, 2 * WIDTH, 2 * HEIGHT), fill=table)
    down, across = np.mgrid[:HEIGHT, :WIDTH]
    light = 1.04 - 0.16 * ((across / WIDTH - 0.3) ** 2 + 1.5 * (down / HEIGHT - 0.4) ** 2)
    return Image.fromarray((scene.reduce(2) * light[..., None]).clip(0, 255).astype(np.uint8)).convert("RGBA")


def stand(scene, product, x, scale=1.0):
    """Put *product* on the table, with its shadow."""
    product = product.resize((round(product.width * scale), round(product.height * scale)))
    shadow = Image.new("L", scene.size)
    ImageDraw.Draw(shadow).ellipse((x - 160 * scale, FLOOR - 26, x + 230 * scale, FLOOR + 16), fill=120)
    scene.paste((30, 30, 40, 255), mask=shadow.filter(ImageFilter.GaussianBlur(14)))
    scene.alpha_composite(product, (x - product.width // 2, FLOOR - product.height))
    return scene


def draw_pictures(folder):
    folder.mkdir(parents=True, exist_ok=True)
    stand(studio((240, 208, 180), (226, 178, 142)), bottle(TEAL), 600).convert("RGB").save(
        folder / "1-front.jpg", quality=95
    )
    tilted = bottle(SUN).rotate(-24, Image.Resampling.BICUBIC, expand=True)
    tilted.resize((tilted.width * 5 // 4, tilted.height * 5 // 4)).save(folder / "2-cut-out.png")
    stand(studio((176, 212, 208), (128, 178, 176)), bottle(CORAL), 600).convert("RGB").save(
        folder / "3-coral.jpg", quality=95
    )
    family = studio((232, 226, 214), (208, 198, 182))
    for colour, x, scale in ((SUN, 290, 0.72), (TEAL, 590, 0.98), (CORAL, 900, 0.84)):
        stand(family, bottle(colour), x, scale)
    family.convert("RGB").save(folder / "4-sizes.jpg", quality=95)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    draw_pictures(Path(sys.argv[1]))
