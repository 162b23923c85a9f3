"""Reports as users see them: a renderer for each format, over one list of what blocks shipping."""
