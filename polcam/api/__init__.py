"""The stage functions, a module each."""
