"""A package, so that the browser of its tests is closed once they have run."""
