"""Scores of a clustering, and the criteria for choosing K."""
