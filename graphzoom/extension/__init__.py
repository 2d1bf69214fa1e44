"""Vectors for nodes that a fit has not seen.

`files` reads the new nodes, `growth` finds them by name, `spelling` matches typed names, and `placement` does
the arithmetic.
"""
