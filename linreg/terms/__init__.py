"""What a model is made of: its spec, variables and terms, and the basis that θ is kept in."""
