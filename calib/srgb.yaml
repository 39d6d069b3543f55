# The sRGB encoding (IEC 61966-2-1), as in the EdPolCommunity data set of Ting (2021).
# A black level that was encoded with the light is given in the file's codes: 2.22% is --black 41.
version: 1
response:
  R: &srgb {coefficients: [0, 1], exponent: 2.4, origin: -0.055, toe: 0.04045}
  G: *srgb
  B: *srgb
