"""The few views of PostgreSQL's catalog that drivers and install scripts read."""
