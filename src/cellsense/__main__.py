"""Run the command line as ``python -m cellsense``."""

from cellsense.cli import main

if __name__ == "__main__":
    main(prog_name="cellsense")
