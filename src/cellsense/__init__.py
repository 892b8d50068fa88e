"""Read tables made for people, and flatten, chunk or question them."""
