"""Service Broker's statements."""
