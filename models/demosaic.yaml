# The recipe of the shipped weights; docs/training.md explains each key.
version: 1
method: demosaic
network: {widths: [56, 64], depths: [2, 2]}
scenes: {panorama: 3, matt: 3, print: 1.5, still_life: 2.5, landscape: 0.3}
crops: [{size: 96, count: 12, share: 3}, {size: 160, count: 4}]
reuse: 4
steps: 36000
optimizer: soap
learning_rate: 4e-3
weight_decay: 0.02
warmup_steps: 100
cooldown: 0.9
workers: 0
validation: {every: 1000, held_out: 0.07, count: 24, size: 256}
