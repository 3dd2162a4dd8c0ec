"""Brain-age gaps: their correction on controls, and what can be concluded from them."""
