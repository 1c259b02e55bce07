"""Several targets, and how their errors go together."""
