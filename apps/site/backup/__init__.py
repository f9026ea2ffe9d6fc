"""A whole installation in one file, which is the same for every database: see docs/backup.md."""
