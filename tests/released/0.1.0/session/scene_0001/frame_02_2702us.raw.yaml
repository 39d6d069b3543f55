version: 1
pixel_format: '16'
size: [64, 64]
offset: [96, 1888]
sensor: colour
black: 1310.4
white: 65520
exposure_us: 2702.0
requested_us: 2700
exposure_from: frame
gain_db: 0.0
frame_id: 3
time: '2027-01-04T14:45:42.213+00:00'
camera_time_ns: 39999000
camera: polcam mock
serial: mock
simulated: true
sha256: 731004a7b5fef0f5d239fb9de2f4b80fdb9117d6f3d26c7da6be67236d7403cb
