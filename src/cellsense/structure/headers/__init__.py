"""Which cells are headers, and which values each describes."""
