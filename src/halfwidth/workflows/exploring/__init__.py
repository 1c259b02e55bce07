"""Asking a model about one setting and its surroundings, as a profiler does."""
