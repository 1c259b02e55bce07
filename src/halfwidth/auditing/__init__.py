"""Comparing methods on rows held out the way the model will be used."""
