"""A study: a folder of ordinary files, on which the command line and the app both work."""
