"""The kernels that a tower's procedures call. Each takes arrays of numbers, and says what it does.

arrays     where the numbers lie, and the contract that comes of that
words      coefficients in full words, in Montgomery's form
lanes      coefficients in the lanes of vectors: products, reductions and carries
shuffles   the sums between those, on one limb at a time
"""
