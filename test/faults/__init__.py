"""The agent with its allocations, system calls and reads made to fail."""
