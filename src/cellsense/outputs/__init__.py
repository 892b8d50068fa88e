"""What tables become besides rows: SQL relations, chunks and descriptions."""
