"""Turns the paths on a command line into documents: `discover` files, then `read` each."""

from .discovery import MissingPathError, discover
from .formats import FORMATS, read
from .results import BadRecord, Batch, Document, Skipped
from .source import Source

__all__ = [
    "FORMATS",
    "BadRecord",
    "Batch",
    "Document",
    "MissingPathError",
    "Skipped",
    "Source",
    "discover",
    "read",
]
