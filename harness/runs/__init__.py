"""What every experiment stands on: settings, run folders that resume, the scheduler, and the progress log."""
