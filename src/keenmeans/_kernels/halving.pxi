# Splitting clusters in two.
