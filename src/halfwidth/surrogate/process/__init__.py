"""The Gaussian process of the default model, for tables of up to a few thousand rows."""
