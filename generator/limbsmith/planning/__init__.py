"""Makes the choices that a description leaves open."""
