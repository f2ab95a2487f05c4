"""Running a job: the worker, the Python API, the command, staging and messages."""
