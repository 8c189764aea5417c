"""Models among the workers: `stacking` fits them to the people, and `combining` joins the two."""
