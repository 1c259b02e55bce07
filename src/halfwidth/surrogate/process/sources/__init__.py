"""Other sources beside the real one, such as a simulator, as terms of the default process."""
