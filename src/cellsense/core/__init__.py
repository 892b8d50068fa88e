"""The data types and small helpers that every stage shares."""
