version: 1
camera: polcam mock
serial: mock
settings:
  sensor: colour
  gain_db: 0.0
  bits: 12
  black: 0.02
  region: [96, 1888, 64, 64]
response:
  R:
    coefficients: [0.0, 1.0]
    exponent: 1.0
    origin: 0.0
    toe: 0.0
  G:
    coefficients: [0.0, 1.0]
    exponent: 1.0
    origin: 0.0
    toe: 0.0
  B:
    coefficients: [0.0, 1.0]
    exponent: 1.0
    origin: 0.0
    toe: 0.0
black: 0.02
white:
  R: 1.0
  G: 1.0
  B: 1.0
exposure_offset_us: 0.0
residuals:
  response_R_percent: 2.698
  response_G_percent: 2.763
  response_B_percent: 2.803
left_out:
  noise: too few levels of light show noise above the rounding to codes
  exposure_offset_us: too few lit frames are under 300 us
  read_electrons: it takes 12-bit frames with black above zero
  polarizers: it takes --polarized flats
  vignetting: it takes an unpolarized --flat
  colour_matrix: it takes a --chart
  white_balance: it takes a --grey region
