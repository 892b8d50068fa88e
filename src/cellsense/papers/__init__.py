"""TabularNet and RGCN-RCI as published. `cellsense.model_choice` lets the product use them."""
