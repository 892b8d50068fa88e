"""Training of the shipped models. Needs the `train` extra; the product never imports this."""
