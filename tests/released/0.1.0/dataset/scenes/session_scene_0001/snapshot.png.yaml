version: 1
sensor: colour
black: 1024
white: 65535
exposure_us: 2702.0
gain_db: 0.0
simulated: true
