"""The dialogs. Each is given what it needs, and posts messages up to the app."""
