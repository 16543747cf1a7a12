class Monitor:
    """Receives progress reports from long-running work. This base class discards them; subclasses store or print them.

    Any method may raise an exception to cancel the work, so callers must not catch it.
    """

    def progress(self, stage: str, done: int, total: int | None) -> None:
        """Report that `done` of `total` units of `stage`, such as "training", are finished. Cheap to call per unit."""

    def log(self, message: str) -> None:
        """Record a log line."""

    def curve(self, step: int, **values: float) -> None:
        """Record a point of the learning curves: `train_loss`, `dev_loss` or both, in nats per word."""


SILENT = Monitor()
