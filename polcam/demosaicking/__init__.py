"""From an HDR mosaic to a Stokes image."""
