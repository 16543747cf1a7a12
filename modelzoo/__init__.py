"""Court view generation without Django: text processing, systems, metrics and statistics."""

__version__ = "0.2.0"
