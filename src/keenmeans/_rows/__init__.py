"""What the algorithms run over: dense, sparse and Dask rows, and the input checks."""
