"""An alarm for a change in the errors, which may be looked at after every row."""
