"""What every other subpackage builds on: the Corpus that is scored, a run's settings, the errors, and files on disk."""
