"""Settings, the data folder, accounts, and what every command, page and API route shares."""
