"""The job queue. It defines no handlers: each app registers its own in its `tasks` module."""
