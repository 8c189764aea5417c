"""Runs a spec: each question's chain, what is done with gold, and the one `Runner`."""
