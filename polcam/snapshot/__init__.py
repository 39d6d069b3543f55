"""Single-frame methods, a module each. One takes a clipped mosaic and returns an HDR one."""
