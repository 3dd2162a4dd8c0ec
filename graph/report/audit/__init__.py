"""The two-stage blinded review of appendix F.2, and the agreement rates of Table 4."""
