"""Getting things into the store: folders, uploads, dates and sheets."""
