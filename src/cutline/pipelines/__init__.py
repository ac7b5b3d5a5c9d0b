"""What each kind of job does, as a short list of stages."""
