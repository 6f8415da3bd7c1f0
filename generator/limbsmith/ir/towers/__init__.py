"""A function over a tower of fields, as a circuit over the prime field.

circuit      its values, which are sums of inputs, products and reduced sums
algebra      runs rules, formulas and the ops on those
routing      spreads its sums over the lanes of vectors
"""
