"""Scripts that run on an environment's own Python, back to 3.5. envgen never imports them."""
