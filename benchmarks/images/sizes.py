"""Bytes at the default gates, beside fixed settings; and whether the outputs really pass."""

import time
from statistics import median

import pyvips

from benchmarks.images.corpus import FIT, labelled, remembered, show
from cutline.media.imaging.formats import ImageFormat
from cutline.media.imaging.ladder import climb
from cutline.media.imaging.metric import Reference
from cutline.media.imaging.optimize import optimize_file
from cutline.media.imaging.pixels import decode_output, has_alpha
from cutline.media.imaging.policy import ContentClass, ImagePolicy
from cutline.media.imaging.search import TOLERANCE, Search
from tests.support.imaging import encode, oracle_score

POLICY = ImagePolicy()


def libvips(pixels, suffix):
    return pyvips.Image.new_from_array(pixels, interpretation="srgb").write_to_buffer(suffix, keep="none")


PEERS = {
    "Pillow JPEG q85": lambda pixels: encode(pixels, "JPEG", quality=85),
    "Pillow JPEG default": lambda pixels: encode(pixels, "JPEG"),
    "Pillow WebP default": lambda pixels: encode(pixels, "WEBP"),
    "Pillow AVIF default": lambda pixels: encode(pixels, "AVIF"),
    "libvips JPEG default": lambda pixels: libvips(pixels, ".jpg"),
    "libvips WebP default": lambda pixels: libvips(pixels, ".webp"),
    "libvips AVIF default": lambda pixels: libvips(pixels, ".avif"),
}


def passes(reference, data, content_class):
    score, gate = reference.score(decode_output(data)), POLICY.gate(content_class)
    return score.overall >= gate.score and score.worst_tile >= gate.worst_tile


def measure(picture):
    started = time.process_time()
    data, selection = optimize_file(picture.path, name=picture.name, fit=FIT, policy=POLICY)
    seconds = time.process_time() - started
    pixels = picture.pixels()
    reference = Reference(pixels)
    row = {
        "label": picture.label,
        "class": selection.content_class,
        "bytes": len(data),
        "seconds": seconds,
        "passes": passes(reference, data, selection.content_class),
        "oracle gap": abs(oracle_score(pixels, decode_output(data)) - selection.chosen.score),
    }
    if picture.label != "photo":
        row["png"] = len(encode(pixels, "PNG", optimize=True))
    elif not has_alpha(pixels):
        only_jpeg = POLICY.replace(formats="jpeg")
        row["jpeg"] = len(optimize_file(picture.path, name=picture.name, fit=FIT, policy=only_jpeg)[0])
        files = {name: peer(pixels) for name, peer in PEERS.items()}
        row["peers"] = {
            name: (len(file), passes(reference, file, picture.label)) for name, file in files.items()
        }
    return row


def photo_search(picture, image_format):
    search = Search(picture.pixels(), ContentClass.PHOTO, POLICY, name=picture.name)
    return search, next(encoder for encoder in search.plan[0] if encoder.format is image_format)


def fixed_level_bytes(cache, pictures, image_format):
    """The total at the lowest single level, of our own encoder, at which every picture passes."""

    def lowest(picture):
        search, encoder = photo_search(picture, image_format)
        probes = climb(encoder, search.probe, tolerance=TOLERANCE["thorough"], to_beat=float("inf"))
        return min(probe.level for probe in probes if probe.passed)

    def at_level(picture):
        search, encoder = photo_search(picture, image_format)
        probe = search.probe(encoder, level)
        return probe.bytes, probe.passed

    level = max(remembered(cache, picture, lowest, image_format) for picture in pictures)
    while True:
        rows = [remembered(cache, picture, at_level, image_format, level) for picture in pictures]
        if all(passed for _, passed in rows):
            return sum(size for size, _ in rows)
        level += 1


def saving(rows, key, against):
    return f"{1 - sum(row[key] for row in rows) / against:.1%}"


def report(cache):
    found = {picture: remembered(cache, picture, measure) for picture in labelled()}
    rows = list(found.values())
    photos = {picture: row for picture, row in found.items() if "jpeg" in row}
    opaque, graphics = list(photos.values()), [row for row in rows if "png" in row]
    show(
        "Outputs that pass when decoded again", f"{sum(row['passes'] for row in rows)} of {len(rows)}", "all"
    )
    show("Largest gap to the oracle", f"{max(row['oracle gap'] for row in rows):.2f}", "at most 0.5")
    totals = {name: sum(row["peers"][name][0] for row in opaque) for name in PEERS}
    show(f"{len(opaque)} opaque photos: Cutline", f"{sum(row['bytes'] for row in opaque) // 1000} kB")
    show("  Cutline, JPEG only", f"{sum(row['jpeg'] for row in opaque) // 1000} kB")
    for name, total in totals.items():
        show(f"  {name}", f"{total // 1000} kB", f"{sum(row['peers'][name][1] for row in opaque)} pass")
    show("Photos: saved against JPEG q85", saving(opaque, "bytes", totals["Pillow JPEG q85"]), "at least 40%")
    show("JPEG only: saved against q85", saving(opaque, "jpeg", totals["Pillow JPEG q85"]), "at least 25%")
    for image_format, key in ((ImageFormat.AVIF, "bytes"), (ImageFormat.JPEG, "jpeg")):
        fixed = fixed_level_bytes(cache, list(photos), image_format)
        show(
            f"Saved against the one {image_format} level that passes all",
            saving(opaque, key, fixed),
            "at least 20%",
        )
    png = sum(row["png"] for row in graphics)
    show(
        f"{len(graphics)} logos and texts: saved against optimized PNG",
        saving(graphics, "bytes", png),
        "at least 85%",
    )
    seconds = median(row["seconds"] for row in rows if row["label"] == "photo")
    show("Median time a photo, all formats", f"{seconds:.2f} s", "about 1.5 s")
    wrong = [row for row in rows if row["class"] != row["label"]]
    show("Classes right (model-labelled)", f"{1 - len(wrong) / len(rows):.1%}", "at least 90%")
    show(
        "  wrong toward the laxer gate",
        sum(row["class"] == "photo" for row in wrong),
        "fewer than the stricter",
    )
