"""The catalogue: one SQL database, in SQLite or PostgreSQL. It has the last word on what an index holds."""
