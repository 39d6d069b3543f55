"""Every file format that polcam reads or writes."""
