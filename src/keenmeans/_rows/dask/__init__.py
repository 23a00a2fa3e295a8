"""Dask arrays: each pass runs the in-memory rows on every chunk."""
