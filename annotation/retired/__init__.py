"""Apps that have no models any more. Older databases and backups still need their migrations."""
