# The sensor as it is with gamma off. One frame is taken this way anyway; for a bracket, this
# profile stops merge from fitting a curve.
version: 1
response:
  R: &linear {coefficients: [0, 1]}
  G: *linear
  B: *linear
