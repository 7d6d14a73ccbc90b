"""`Index` and `Client`: all that runs on the caller's side of the API."""
