"""The API: its methods, limits, ids and filters, and gRPC in both directions."""
