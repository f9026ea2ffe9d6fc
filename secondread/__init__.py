"""Second Read's library: records in, records out. It works without Django."""
