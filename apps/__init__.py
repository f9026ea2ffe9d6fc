"""The web app: it stores, schedules and displays. The methods are in `secondread`."""
