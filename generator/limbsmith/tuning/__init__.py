"""Searches for the fastest plan, by measurement where it can and by the cost model elsewhere."""
