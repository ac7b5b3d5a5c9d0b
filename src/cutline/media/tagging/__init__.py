"""What a clip shows and says, found by models: visual labels, on-screen text and speech."""
