"""Tree ensembles, held as plain node arrays."""
