"""One renderer for each format, over the one report model."""
