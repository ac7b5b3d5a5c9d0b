"""Videos rendered from a listing's photos."""

PROMO = "promo"  # Its kind of job.
MEDIA_MODULES = (
    "cutline.media.imaging.tasks",
    "cutline.media.subject.tasks",
    "cutline.media.rendering.tasks",
    "cutline.media.rendering.text",
    # Libraries load these at their first use, which would be while a job waits.
    "babel.numbers",
    "fontTools.ttLib.tables.otTables",
    "numpy.ma",
    "numpy.polynomial",
    "PIL.JpegImagePlugin",
    "PIL.PngImagePlugin",
)
