"""Where the product is in a picture, and what lies around it."""
