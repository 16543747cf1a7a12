"""Its scores moved to `runs.ExternalScore` and `studies.StudyScore`."""
