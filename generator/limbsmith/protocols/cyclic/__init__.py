"""The ops of cyclic rings, as procedures over passes and leaves."""
