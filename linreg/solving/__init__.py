"""The summary of the rows, and the optimum of a criterion on it."""
