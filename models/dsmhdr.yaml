# The recipe of the shipped weights; docs/training.md explains each key.
version: 1
method: dsmhdr
network: {width: 0.0625}
crops: [{size: 1024, count: 2}]
costly_window: 128
steps: 160
learning_rate: 1e-2
warmup_steps: 10
validation: {every: 1000, held_out: 0.07, count: 3, size: 1024}
scenes: {panorama: 4.5, matt: 1.5, print: 1.2, still_life: 2.3, landscape: 0.5}
reuse: 5
workers: 0
