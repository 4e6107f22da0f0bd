"""Builds an OpenCL kernel, saves its binary, loads that, runs it and checks every element.

usage: python opencl_program.py [opencl:N]
"""

import sys
from pathlib import Path

import numpy as np

import numkiln as nk

device = sys.argv[1] if len(sys.argv) > 1 else "opencl"
source = Path(__file__).with_name("sine_of_sum.cl")
nk.Program(source=source, device=device).save("sine_of_sum.bin")

# An FPGA's .aocx file would be loaded in the same way.
program = nk.Program(binary="sine_of_sum.bin", device=device)
print(f"{program.device}: {program.device.name}")

x, y = np.random.default_rng(1).uniform(0, 1000, (2, 4096)).astype("float32")
z = np.full_like(x, np.nan)
program.run("sine_of_sum", x, y, nk.output(z), global_size=4096, local_size=256)

# With no kernel to write, all of that is one line.
in_one_line = nk.evaluate("sin(x + y)", {"x": x, "y": y}, device=device)

expected = np.sin((x + y).astype("float64"))
for name, result in (("the kernel", z), ("the formula", in_one_line)):
    comparison = nk.compare(result, expected, atol=1e-6)
    if not comparison:
        sys.exit(f"{name} FAILED: {comparison}")
    print(f"{name} passed, with errors up to {comparison.largest_error:.1e}")
for at in range(0, 4096, 1000):
    print(f"sin({x[at]:.4f} + {y[at]:.4f}) = {z[at]:.6f}")
