version: 1
pixel_format: '16'
size: [64, 64]
offset: [96, 1888]
sensor: colour
black: 1310.4
white: 65520
exposure_us: 903.0
requested_us: 900
exposure_from: frame
gain_db: 0.0
frame_id: 2
time: '2027-01-04T14:45:42.209+00:00'
camera_time_ns: 26666000
camera: polcam mock
serial: mock
simulated: true
sha256: 64e539c4c47a99b60e9decf99361f307109b14b28f1d107282b9408a11d6cb78
