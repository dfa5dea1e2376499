"""Long runs under everything at once."""
