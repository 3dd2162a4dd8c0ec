"""Predicted ages and brain-age gaps, for a run's own scans and for new ones."""
