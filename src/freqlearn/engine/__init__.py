"""The only compiled code: a faster way to the numbers of `freqlearn.models.plain`.

`objective` is the way in. ``book/reference/engine.md`` follows a rule from Python to a fit.

Kernels and search use only operations that IEEE 754 defines exactly, in a fixed order and without
fused multiply-add. So a fit is the same to the bit on every processor.
"""
