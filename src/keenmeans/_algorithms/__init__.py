"""The algorithms, as plain functions over rows."""
