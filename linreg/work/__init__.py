"""Work that lasts: a project, its file, the store that keeps it, and fitting like a saved model."""
