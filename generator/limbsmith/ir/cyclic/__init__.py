"""Long Toeplitz products, from a rule to straight-line work on registers.

forms       any rule as three matrices: what it multiplies, and where each product goes
datapath    what a back end's registers offer
circuit     the graph of one kernel
passes      sums of shifted windows, which evaluate and interpolate the upper levels
sharing     the sums that several rows of a pass have in common
words       sums and products of the words in a leaf
leaves      a small product in each lane, with its whole tree of rules
levels      the upper levels, and the passes of each
ends        the passes between a ring's elements and the root
"""
