"""A model that the user trained: what it takes, how it is called and checked, and how it is refined."""
