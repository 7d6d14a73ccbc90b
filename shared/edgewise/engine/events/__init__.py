"""What follows the event log."""
