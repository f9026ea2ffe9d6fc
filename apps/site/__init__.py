"""Puts the apps together: URLs, the home page, the server and the demo."""
