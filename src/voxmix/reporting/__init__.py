"""Figures, the report page and the LaTeX table. Rows of tables in, documents out."""
