"""The store: all SQL and migrations. Typed records come out, never rows."""
