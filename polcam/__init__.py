"""HDR radiance and polarization from the Sony IMX250MYR colour polarization camera."""

import lazy_loader

# The public names are in __init__.pyi. Loading them on first use keeps `polcam --help` quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
