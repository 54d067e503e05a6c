"""The public JSON, which docs/json.md describes.

Every field is declared in a struct, so that a field added to an internal record does not reach it.
The shapes that several commands print are here, and the others beside their command.
"""
