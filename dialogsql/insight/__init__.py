"""Explains what an instance did: hints, findings, the event log and diagrams. It prints nothing."""
