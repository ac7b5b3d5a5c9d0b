"""One folder for each feature. `cutline.app` lists them."""
