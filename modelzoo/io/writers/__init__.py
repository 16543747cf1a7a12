"""Streaming table writers. Texts stay UTF-8 encoded from the database to the file."""
