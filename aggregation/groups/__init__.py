"""Compare how groups of workers label the same items."""
