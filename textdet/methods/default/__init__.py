"""The default method and its three networks."""
