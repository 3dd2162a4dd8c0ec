"""Files of abstracts as people export them."""
