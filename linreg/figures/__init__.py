"""Values in, Plotly figures out, for the pages and the report alike.

Figures are plain dictionaries: validating `plotly.graph_objects` costs more than a whole fit.
"""
