# The recipe of the shipped weights; docs/training.md explains each key.
version: 1
method: dsshdr-mosaic
seed: 0
network:
  widths: [32, 48, 64, 96, 128, 128]
  depths: [1, 2, 2, 2, 2, 2]
scenes:
  panorama: 4.5
  matt: 1.5
  print: 1.2
  still_life: 2.3
  landscape: 0.5
crops:
  - {size: 256, count: 12, share: 0.35}
  - {size: 384, count: 5, share: 0.27}
  - {size: 512, count: 3, share: 0.3}
  - {size: 1024, count: 1, share: 0.08}
reuse: 5
steps: 30000
learning_rate: 1.2e-3
weight_decay: 0.05
warmup_steps: 200
cooldown: 0.7
workers: 1
validation: {every: 2000, held_out: 0.07, count: 24, size: 512}
