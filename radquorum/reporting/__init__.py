"""Self-contained HTML reports (`document`) and SVG plots (`plots`)."""
