"""Runs syntax trees on the engine."""
