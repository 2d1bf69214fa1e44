"""What every classifier head takes, how it is found and run, and what becomes of its output."""
