"""GraphZoom's own formats: saved objects in one .npz file, and stored graphs in a folder.

Every later release must read what these modules write. A change takes a new version number, a migration
and a stored sample in the tests.
"""
