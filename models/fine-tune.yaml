# Adapts weights to your own captures; docs/training.md shows how. For another method, change
# `method`, and take `crops` and the validation's `size` from that method's recipe.
version: 1
method: dsshdr-mosaic
captured: 0.75
crops: [{size: 256, count: 8}]
steps: 2000
learning_rate: 3e-4
validation: {every: 500, held_out: 0.15, count: 16, size: 512}
