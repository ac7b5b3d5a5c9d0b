"""What must happen after a backup has been restored."""
