"""All the code that a proof rests on. It imports nothing else of the package.

An auditor may read it in this order:

contracts, specification    what a kernel has to do
configurations, image       from a file to instructions
words, execution, TARGET    from instructions to a graph of words
certificate, proof          what a certificate may say, and what it has to show
integers, binary            why each of its steps is true
kernel                      all of that, for one kernel
steps, procedures           what a procedure has to do, and why its code does that
"""
