"""From a table to its treated measures."""
