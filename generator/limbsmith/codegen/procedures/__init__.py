"""Takes procedures to assembly.

control, bulk       the instructions that a target supplies, for words and for whole places
frame, inlining     where the buffers lie, and kernels that work on them without a call
blocks, homes       the flow of control, and each variable's register
words               straight-line arithmetic on variables
steps               the same blocks as data, for `verify`
compiler            all of that, for one procedure
"""
