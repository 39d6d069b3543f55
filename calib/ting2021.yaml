# The quadratics published by Ting (2021). As published they fall until codes 24 to 29 of 255,
# so below code 30 a straight line to zero takes their place.
version: 1
caveat: >-
  The ting2021 curves describe that thesis's gamma-encoded files, not the sensor, which is linear.
  They are for reproducing its figures, and do not give radiance.
response:
  R: {coefficients: [0.0196, -0.2596, 1.2400], toe: 0.118}
  G: {coefficients: [0.0256, -0.2918, 1.2662], toe: 0.118}
  B: {coefficients: [0.0144, -0.2332, 1.2188], toe: 0.118}
