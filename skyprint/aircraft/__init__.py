"""From a chip to five points and a type."""
