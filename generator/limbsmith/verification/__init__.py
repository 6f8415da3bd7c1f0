"""Proves assembled kernels against their manifests. docs/verification.md says how.

Nothing here imports the generator's arithmetic, so that one mistake cannot be made twice.
"""
