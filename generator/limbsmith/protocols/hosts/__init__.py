"""Functions whose symbols and contracts another library, the host, has fixed."""
