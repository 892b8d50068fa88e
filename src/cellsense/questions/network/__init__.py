"""The cell network: it scores an operation and its cells, and is strong on forms and lookups."""
