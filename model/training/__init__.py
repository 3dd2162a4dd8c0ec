"""One training loop, used to fit a parent (parent.py) and to continue from one (descent.py)."""
