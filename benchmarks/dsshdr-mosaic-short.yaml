# The default network on the published methods' budget, for the comparison in docs/figures.md.
version: 1
method: dsshdr-mosaic
network:
  widths: [32, 48, 64, 96, 128, 128]
  depths: [1, 2, 2, 2, 2, 2]
crops: [{size: 256, count: 8}]
steps: 2600
learning_rate: 1.5e-3
warmup_steps: 50
validation: {every: 1300, held_out: 0.07, count: 24, size: 512}
scenes: {panorama: 4.5, matt: 1.5, print: 1.2, still_life: 2.3, landscape: 0.5}
reuse: 5
workers: 0
