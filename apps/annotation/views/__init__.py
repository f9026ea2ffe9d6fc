"""A study's pages, by who uses them."""
