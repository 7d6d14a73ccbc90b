"""Bringing what an earlier release stored up to date: numbered changes of the schema, and format 1."""
