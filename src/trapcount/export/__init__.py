"""Getting things out of the store: tables, the report and Camtrap DP."""
