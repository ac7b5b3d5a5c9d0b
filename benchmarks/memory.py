"""Peak memory of any one process, for the largest pictures of each format and each way in.

    python -m benchmarks.memory [--folder DIR] [--ways WAY,...] [SAMPLE...]

It exits with 1 if a peak is over the limit. The peer is Pillow, opening and loading the same file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cutline.base.memory import PROCESS_LIMIT

MEGAPIXELS = {"12": (4032, 3024), "40": (7300, 5470), "48": (8064, 6048), "108": (12_000, 9000)}
TILED = {"tile_size": 512, "quality": 30, "enc_params": {"preset": "ultrafast"}}
SAMPLES = {
    "12.jpg": {},
    "40-alpha.png": {"compress_level": 1},
    "48.jpg": {},
    "48.heic": TILED,
    "108.jpg": {},
    "108-progressive.jpg": {"progressive": True},
    "108.heic": TILED,
    "108.webp": {"method": 0},
    "108.avif": {"speed": 10, "quality": 20},
    "108-alpha.png": {"compress_level": 1},
    "108.tiff": {"compression": "tiff_lzw"},
    "108.gif": {},
    "108.bmp": {},
}
UPLOAD = """
import pathlib, sys
from cutline.base.checkpoint import unchecked
from cutline.features.images.variants import tasks
from cutline.media.imaging.policy import ImagePolicy
path = pathlib.Path(sys.argv[1])
tasks.check_upload(path, name=path.name)
tasks.encode_variant(path, name=path.name, width=2560, policy=ImagePolicy(), niceness=0, checkpoint=unchecked)
"""
PILLOW = """
import sys, warnings, pillow_heif, PIL.Image
warnings.simplefilter("ignore")
pillow_heif.register_heif_opener()
PIL.Image.open(sys.argv[1]).load()
"""
RENDER = [
    "-m",
    "cutline",
    "render",
    "{}",
    "--title",
    "Mug",
    "--seconds",
    "1",
    "--max-source-bytes",
    "400000000",
]
WAYS = {
    "pillow": ["-c", PILLOW, "{}"],
    "render": [*RENDER, "--template", "fullscreen"],
    "preview": [*RENDER, "--preview"],
    "upload": ["-c", UPLOAD, "{}"],
    "optimize": ["-m", "cutline", "images", "optimize", "{}", "-o", "out"],
    "logo": [*RENDER, "--brand", "brand.toml"],
}


def draw(path):
    """Smooth shapes with fine grain, which keeps the encoders as busy as a photo does."""
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener()
    shapes = Image.merge("RGB", [Image.effect_noise((24, 24), 50) for _ in range(3)])
    tile = Image.blend(shapes.resize((768, 768)), Image.effect_noise((768, 768), 20).convert("RGB"), 0.15)
    if "alpha" in path.name:
        tile.putalpha(Image.radial_gradient("L").resize(tile.size))
    picture = Image.new(tile.mode, MEGAPIXELS[path.stem.partition("-")[0]])
    for left in range(0, picture.width, tile.width):
        for top in range(0, picture.height, tile.height):
            picture.paste(tile, (left, top))
    (picture.convert("L") if path.suffix == ".gif" else picture).save(path, **SAMPLES[path.name])


def peak(way, path):
    """The most that the command or any child of it held, in bytes."""
    with tempfile.TemporaryDirectory() as home:
        if way == "logo":
            Path(home, "brand.toml").write_text(f'logo = "{path}"')
        command = [sys.executable, *(str(path) if part == "{}" else part for part in WAYS[way])]
        environment = os.environ | {"CUTLINE_HOME": home}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=home, env=environment, text=True, **quiet) as process:
            said = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"\n{way} failed on {path.name}: {said}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", default=list(SAMPLES))
    parser.add_argument("--ways", default=",".join(WAYS))
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "cutline-large-pictures"))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    ways, most = options.ways.split(","), 0
    print(f"{'Peak MB':20}", *(f"{way:>9}" for way in ways))
    for name in options.samples:
        path = options.folder.absolute() / name
        if not path.exists():  # In a process of its own, since a child inherits its parent's peak.
            script = f"from benchmarks.memory import *; draw(Path({str(path)!r}))"
            subprocess.run([sys.executable, "-c", script], check=True)
        peaks = {way: peak(way, path) for way in ways if way != "logo" or name == "40-alpha.png"}
        print(
            f"{name:20}", *(f"{peaks[way] // 10**6 if way in peaks else '':>9}" for way in ways), flush=True
        )
        most = max([most, *(size for way, size in peaks.items() if way != "pillow")])
    sys.exit(most > PROCESS_LIMIT)


if __name__ == "__main__":
    main()
