"""Lightning loggers that get nothing private and cannot cost a job its result."""
