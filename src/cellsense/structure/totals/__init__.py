"""Which lines sum others."""
