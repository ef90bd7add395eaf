"""One module for each export format. `exporters/table.py` finds them."""
