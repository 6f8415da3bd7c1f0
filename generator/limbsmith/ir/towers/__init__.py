"""A function over a tower of fields, as a circuit over the prime field.

circuit      its values, which are sums of inputs, products and reduced sums
algebra      multiplies, conjugates and inverts blocks of those
methods      the rules of each level
functions    the circuit of an op or a formula
routing      spreads its sums over the lanes of vectors
"""
