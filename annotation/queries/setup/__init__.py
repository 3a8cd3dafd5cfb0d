"""Making, changing, sharing and removing campaigns."""
