"""The next periods of a series: a regression on trend and season whose errors may wander."""
