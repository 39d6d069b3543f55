# The recipe of the shipped weights; docs/training.md explains each key.
version: 1
method: dsshdr
network: {width: 0.25}
crops: [{size: 512, count: 2}]
costly_window: 64
steps: 2300
learning_rate: 1.5e-3
warmup_steps: 50
validation: {every: 1200, held_out: 0.07, count: 24, size: 512}
scenes: {panorama: 4.5, matt: 1.5, print: 1.2, still_life: 2.3, landscape: 0.5}
reuse: 5
workers: 0
