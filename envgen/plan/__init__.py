"""Recipe to spec: what the catalog adds to a recipe, and what it refuses."""
