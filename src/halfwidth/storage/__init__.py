"""The model file: its schema, its migrations and its container."""
