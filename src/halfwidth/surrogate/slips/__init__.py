"""Finding gross errors in the training rows."""
