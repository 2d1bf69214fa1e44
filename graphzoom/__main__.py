"""`python -m graphzoom`."""

from graphzoom.cli import main

main(prog_name="graphzoom")
