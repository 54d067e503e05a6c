import os

import pytest


@pytest.fixture(autouse=True)
def no_disk_flush(monkeypatch):
    """Only a power cut could tell the difference, and flushing is slow."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
