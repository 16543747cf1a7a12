"""The Django apps for jobs, cases, runs and studies, and the utilities that they share."""
