"""Traps, counts and weather from the sheets that growers keep. Nothing here touches the store."""
