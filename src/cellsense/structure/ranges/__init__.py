"""Where the tables of a sheet are, and which text around them is theirs."""
