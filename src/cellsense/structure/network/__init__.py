"""The network that scores a sheet, and what it is shown."""
