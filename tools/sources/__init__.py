"""Evidence that is no paper: tables of effects and the user's own claims, and how they join the literature's."""
