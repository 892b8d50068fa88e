"""The network that relates labels: parents, spans, members and measures, totals."""
