"""NumPy as the reference for formulas, and random formulas to try."""

import math

import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
REALS = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
TYPES = ["bool", *INTEGERS, *REALS, *COMPLEX]

# These give NumPy's very bits.
OPERATORS = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
EXACT_OF_ONE = ["abs", "sign", "floor", "ceil", "trunc", "square", "conj", "real", "imag"]
EXACT_OF_ONE += ["isnan", "isinf", "isfinite"]
EXACT_OF_TWO = ["minimum", "maximum", "fmin", "fmax", "fmod"]


def by_numpy(formula, variables):
    """The value of a formula that a test wrote, as Python code."""
    names = {name: getattr(np, name) for name in dir(np) if not name.startswith("_")}
    with np.errstate(all="ignore"):
        return np.asarray(eval(formula, names, dict(variables)))


def edge_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        low, high, bits = np.iinfo(dtype).min, np.iinfo(dtype).max, 8 * dtype.itemsize
        wanted = [0, 1, 2, 3, 7, bits - 1, bits, 100, -1, -2, -7, low, low + 1, high - 1, high]
        return np.array([value for value in wanted if value >= low], dtype)
    limits = np.finfo(dtype)
    sizes = [0, 0.1, 0.5, 1, 1.5, 2.5, 7, 1e10, limits.smallest_subnormal, limits.max, math.inf]
    reals = np.array([*sizes, *(-float(size) for size in sizes), math.nan], limits.dtype)
    if dtype.kind == "f":
        return reals
    parts = np.array([0, 1, -2, 0.5, math.inf, math.nan], limits.dtype)
    return np.stack(np.meshgrid(parts, parts), axis=-1).ravel().view(dtype)


def random_values(random, dtype, shape):
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        values = random.integers(-20, 20, shape).astype(dtype)
    else:
        values = random.normal(0, 5, shape).astype(dtype)
        if dtype.kind == "c":
            values = values + 1j * random.normal(0, 5, shape).astype(dtype)
    return np.asarray(values, dtype)


def with_edges(random, values):
    edges = random.choice(edge_values(values.dtype), values.shape)
    return np.where(random.random(values.shape) < 0.2, edges, values)


def exact_formula(random, names, depth):
    """Brackets are often left out, so that precedence decides."""

    def part():
        text = exact_formula(random, names, depth - 1)
        return f"({text})" if random.random() < 0.6 else text

    kind = random.random()
    if depth == 0 or kind < 0.1:
        return random.choice([*names, *names, "2", "3", "0.25", "1e3", "True"])
    if kind < 0.55:
        return f"{part()} {random.choice(OPERATORS[:6] * 3 + OPERATORS)} {part()}"
    if kind < 0.65:
        return f"(({part()}) {random.choice(COMPARISONS)} ({part()}))"
    if kind < 0.72:
        # abs makes a bool of Python one of NumPy, so that ~ negates it.
        return random.choice(["-{}", "-{}", "+{}", "~abs({})"]).format(part())
    if kind < 0.82:
        return f"{random.choice(EXACT_OF_ONE)}({part()})"
    if kind < 0.92:
        # The smaller of 0 and -0 may be either, and adding False makes it 0.
        return f"({random.choice(EXACT_OF_TWO)}({part()}, {part()}) + False)"
    return f"where({part()}, {part()}, {part()})"


def smooth_formula(random, names, depth):
    """Its values and slopes stay small, so that rounding errors do too."""
    if depth == 0:
        return random.choice(names)
    a, b = (smooth_formula(random, names, depth - 1) for _ in range(2))
    forms = ["sin({0} + {1})", "cos({0}) * tanh({1})", "arctan({0} - {1})", "exp(-({0})**2)"]
    forms += ["log1p(abs({0}))", "hypot({0}, {1}) / 2", "arcsinh({0} * 0.5 + {1})"]
    forms += ["(1 + ({0})**2) ** -0.7", "arctan2({0}, 1 + abs({1}))", "cbrt(2 + sin({0}))"]
    forms += ["real(exp(1j * ({0})))", "abs(({0}) + 0.5j * ({1}))", "sinh(cos({0}))"]
    return random.choice(forms).format(a, b)
