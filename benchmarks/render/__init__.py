"""Speed, quality and memory of `cutline render`, beside FFmpeg zoompan and MoviePy."""
