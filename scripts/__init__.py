"""The helpers behind the Makefile. They use only the standard library, so that a plain
`make bench` needs no Python environment."""
