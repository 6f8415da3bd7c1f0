"""Chooses the tree of a cyclic ring's product."""
