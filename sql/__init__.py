"""Migrations, views, macros, data checks and example queries."""
