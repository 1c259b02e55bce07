"""Small neural networks with error bars. JAX trains them, and NumPy predicts."""
