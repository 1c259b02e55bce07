"""The what-if page and its JSON routes."""
