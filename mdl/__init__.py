"""Learning by description length."""
