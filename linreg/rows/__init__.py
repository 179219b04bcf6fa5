"""Which rows a model uses, and where they are: in memory, in files or on a cluster."""
