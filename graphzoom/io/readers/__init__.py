"""A module per file format. `graphzoom.io.formats` says what each defines."""
