"""Libraries that work without the platform: evaluation, tables and reporting."""
