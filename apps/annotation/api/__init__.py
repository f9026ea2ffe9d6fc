"""Studies over HTTP. The last part of a personal link works as a token, with that link's role in its study."""
