"""The same functions in Rust and in Go, which then need no C compiler.

surface     the public types and functions, and how each chooses a back end
names       how a description's names are spelled
listing     a target's assembly, cut into functions and with no preprocessor
portable    a portable back end's kernels and procedures, as statements of either language
rust, go    what each language makes of those
"""
