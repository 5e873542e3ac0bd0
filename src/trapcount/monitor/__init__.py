"""Following traps through a season: the store, new catches, alerts and reports."""
