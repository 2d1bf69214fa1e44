"""What a saved model holds. docs/saving.md describes the format.

Every later release must read what these modules write. So an entry may be added, but the meaning of one
never changes without a new version number and a stored sample in the tests.
"""
