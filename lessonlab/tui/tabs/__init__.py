"""The five tabs. Each is given the live state, and posts messages up to the app."""
