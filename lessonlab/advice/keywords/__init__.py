"""Choosing better keywords."""
