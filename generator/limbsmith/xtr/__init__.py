"""XTR: exponentiation on traces over GF(p^2)."""
