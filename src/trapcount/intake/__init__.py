"""What comes in: folders, uploads, dates and sheets."""
