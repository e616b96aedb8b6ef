"""Speaking first: when, with what, and how it reaches the developer."""
