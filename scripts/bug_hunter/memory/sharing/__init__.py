"""Memory that travels: exports, imports, and the experience that a hub pools."""
