"""Still images: decode them safely, measure their quality, and find the smallest file that passes."""
