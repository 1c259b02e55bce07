"""From a file to a frame, from its columns to their roles, and results back to a file."""
