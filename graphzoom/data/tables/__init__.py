"""Columns of cells, from a file or from memory, and what they hold: names, numbers, dates or text."""
