"""Results as Rich renderables, for the command line and the app alike."""
