"""Nearest neighbours.

`direct` answers a few queries with NumPy alone. `exhaustive` compares all pairs, and `inverted_file` leaves
out most of them where the vectors form clusters. `groups` searches inside small groups of rows.
"""
