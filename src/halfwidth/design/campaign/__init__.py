"""A campaign of experiments: which runs to do next, and how far it has come."""
