"""Self-contained HTML reports (`reporting.document`) and SVG plots (`reporting.plots`)."""
