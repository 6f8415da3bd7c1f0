"""Proves a procedure in two halves.

The steps are safe: no secret steers them, and each access and each call is within its bounds.

ranges, arrays      what is known of a word, and of memory
accesses            reads and writes the words and places that a step names
safety              runs the steps on those, with each loop until nothing new comes of it

The code performs the steps, one block at a time and from any state.

placement           where the certificate says that everything is
terms, stepping     when two words are equal, and a machine that runs one block
words, bulk         a block of arithmetic and calls, and one that moves whole places
frames, wiping      the way in and the way out
services            the routines that ask the CPU, which see no secret
prover              all of that, for one build
"""
