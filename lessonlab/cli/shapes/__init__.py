"""The public JSON, which docs/json.md describes.

Every field is declared in a struct and filled in by name, so that no change to an internal record
reaches it. The shapes that several commands print are here, and the others beside their command.
"""
