"""Studies of detectors: every model with every seed."""
