"""Each kind of page: it gathers its views and plots, and fills its template."""
