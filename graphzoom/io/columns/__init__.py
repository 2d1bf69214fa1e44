"""Which column of a table plays which role, and what kind of value it holds."""
