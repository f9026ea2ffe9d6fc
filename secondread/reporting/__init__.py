"""A report as people read it: laid out once, then written as text, LaTeX, SVG, a workbook or a page."""
