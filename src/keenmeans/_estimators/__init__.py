"""scikit-learn glue: the only modules that import scikit-learn at load time."""
