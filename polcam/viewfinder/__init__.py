"""The live page of `polcam capture --live`."""
