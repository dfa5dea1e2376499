"""What `make install` and `make dist` give."""
