"""One module for each command, named as users type it."""
