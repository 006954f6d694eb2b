"""Cases in which a library is to be repaired, made of advisories in the OSV format."""
