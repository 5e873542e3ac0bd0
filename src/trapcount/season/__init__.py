"""What the stored photos and counts mean: checks, catches, rates, alerts and degree-days."""
