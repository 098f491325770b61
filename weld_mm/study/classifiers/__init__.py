"""Studies of classifiers: every model on every fold, and from there to other data."""
