"""Applying a saved model to a table, for the command line and the what-if page alike."""
