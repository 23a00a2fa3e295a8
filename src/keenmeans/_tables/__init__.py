"""From a table of customers or transactions to named segments, a model and a report."""
