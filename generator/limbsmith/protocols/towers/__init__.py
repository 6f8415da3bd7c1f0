"""A tower's functions, as procedures that call small kernels."""
