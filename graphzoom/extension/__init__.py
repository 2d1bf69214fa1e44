"""Vectors for nodes that a fit has not seen.

`growth` finds the new nodes by name, `spelling` matches typed names, and `placement` does the arithmetic.
"""
