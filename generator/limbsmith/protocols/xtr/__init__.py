"""XTR: exponentiation on traces."""
