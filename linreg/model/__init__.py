"""A fitted model, its answers and its saved form. It holds no rows."""
