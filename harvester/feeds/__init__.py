"""From the job's rows to files and other feeds."""
