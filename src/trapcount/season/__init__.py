"""Checks, catches, rates, alerts and degree-days."""
