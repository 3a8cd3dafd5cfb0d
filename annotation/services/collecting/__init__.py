"""What workers are shown, and what they answer."""
