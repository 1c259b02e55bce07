"""Error bars for predictions that were made elsewhere, with no estimator to ask."""
