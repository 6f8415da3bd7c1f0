"""Proves what a tower's procedures compute, from what their kernels are proved to.

polynomials     values modulo the prime, in terms of the inputs
fields          the tower's arithmetic on those, and what each function must come to
composition     runs a procedure's steps, and compares
"""
