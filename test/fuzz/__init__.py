"""Fuzzing of the parsers and the walker."""
