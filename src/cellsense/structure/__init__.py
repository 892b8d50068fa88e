"""Works out the tables of a sheet and their structure."""
