"""Everything that writes to a workspace. All of it goes through one transaction."""
