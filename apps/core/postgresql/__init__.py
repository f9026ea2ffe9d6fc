"""Django's PostgreSQL backend, made to store whatever SQLite does, and to give it back the same.

Results then do not depend on the database, and a backup of either restores into the other.
"""
