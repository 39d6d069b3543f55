version: 1
status: complete
kind: bracket
time: '2027-01-04T14:45:42.201+00:00'
labels:
  lens: 8 mm
  notes: grey patches
frames:
- frame_00_301us.raw
- frame_01_903us.raw
- frame_02_2702us.raw
verdict:
  stops: 3.17
  clipped_percent: 0.0
  dark_percent: 0.0
  moved_percent: 0.0
  best: frame_01_903us.raw
