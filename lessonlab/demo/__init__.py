"""The example workspace and its simulated history."""
