"""Procedures: loops, branches and calls, above the straight-line kernels."""
