"""One module for each import format. `importers/table.py` finds them."""
