"""Takes the circuits of cyclic rings to kernels. Each target's `cyclic` module has its units."""
