"""A package, so that the broker is stopped after the last of these tests."""
