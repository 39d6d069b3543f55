version: 1
pixel_format: '16'
size: [64, 64]
offset: [96, 1888]
sensor: colour
black: 1310.4
white: 65520
exposure_us: 301.0
requested_us: 300
exposure_from: frame
gain_db: 0.0
frame_id: 1
time: '2027-01-04T14:45:42.208+00:00'
camera_time_ns: 13333000
camera: polcam mock
serial: mock
simulated: true
sha256: 6fda9b35f684c61b7ef6ebead73a60bb96f81947144db40c84614fade73438a3
