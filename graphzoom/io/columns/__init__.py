"""Which column of a table plays which role, and what kind of value it holds.

A guess needs evidence; without it, the user is asked. `headings` and `profiles` gather the evidence, and
`roles` weighs it. `ends`, `weights`, `edges`, `nodes` and `labels` say which evidence counts for each role.
"""
