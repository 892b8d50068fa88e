"""Tables as plans see them: fields, measures and timelines, stacked and joined."""
