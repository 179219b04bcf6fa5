"""Gradient descent towards the optimum, step by step."""
