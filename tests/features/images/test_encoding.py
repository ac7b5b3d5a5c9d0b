"""Which files a variant gets."""

from PIL import Image

from cutline.base.checkpoint import unchecked
from cutline.features.images.variants.tasks import encode_variant
from cutline.media.imaging.policy import ImagePolicy


def test_no_client_gets_more_bytes_than_a_source_that_fits(corpus, tmp_path):
    """A photo that was saved as a palette PNG is smaller than any JPEG that passes."""
    source = tmp_path / "chair.png"
    with Image.open(corpus / "images/photo/armchair.jpg") as photo:
        photo.resize((240, 160)).quantize(64).save(source, optimize=True)
    policy = ImagePolicy(formats="jpeg,png")

    made = encode_variant(source, name="chair", width=240, policy=policy, niceness=0, checkpoint=unchecked)

    assert min(len(data) for data, _ in made.files.values()) <= source.stat().st_size
