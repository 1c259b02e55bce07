"""Each module here may have a `router`, and a `study_router` that `serve` does without."""
