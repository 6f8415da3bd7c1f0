"""Proves a cyclic ring's functions by composition. docs/verification.md has the argument.

arrays       a kernel's arguments, of which it touches only a little
bits         a kernel's words as polynomials over GF(2)
cells        the same modulo 2^16
kernels      what one kernel does to its first argument
forms        the value of a stretch of coefficients, and of an array of such stretches
calls        what a call does to the arrays of its caller
composition  runs a procedure's steps on those
claims       what each op must leave
"""
