"""The `promo` job: photos in, a video out."""
