"""evaluate against NumPy, on every device."""

import itertools
import os

import numpy as np
import pytest
from formulas import (
    COMPARISONS,
    COMPLEX,
    EXACT_OF_ONE,
    EXACT_OF_TWO,
    INTEGERS,
    OPERATORS,
    REALS,
    TYPES,
    by_numpy,
    edge_values,
    exact_formula,
    random_values,
    smooth_formula,
    with_edges,
)
from numpy.testing import assert_allclose, assert_array_equal

import numkiln as nk

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="the rules are those of NumPy 2.1"
)

OF_TWO = [f"a {symbol} b" for symbol in OPERATORS + COMPARISONS]
OF_TWO += [f"{name}(a, b)" for name in EXACT_OF_TWO]
OF_ONE = ["-a", "+a", "~a", *(f"{name}(a)" for name in EXACT_OF_ONE)]


def rounds(device, on_cpu, elsewhere):
    """Each formula on a device is a compilation."""
    return (on_cpu if device == "cpu" else elsewhere) * int(os.environ.get("NUMKILN_TEST_SCALE", 1))


def poisoned(like):
    return np.full(like.nbytes, 0xFF, "uint8").view(like.dtype).reshape(like.shape)


def assert_same(formula, variables, device, expected=None):
    expected = by_numpy(formula, variables) if expected is None else expected
    result = nk.evaluate(formula, variables, device=device, out=poisoned(expected))
    types = {name: getattr(value, "dtype", value) for name, value in variables.items()}
    assert_array_equal(result, expected, err_msg=f"{formula} with {types}", strict=True)
    if result.dtype.kind == "f" and "min" not in formula and "max" not in formula:
        zeros = expected == 0
        assert_array_equal(np.signbit(result[zeros]), np.signbit(expected[zeros]), err_msg=formula)


def is_refused_for_complex(formula):
    return formula.startswith((*EXACT_OF_TWO, "sign"))


def check_or_refuse(formula, variables):
    is_complex = any(np.iscomplexobj(value) for value in variables.values())
    try:
        expected = by_numpy(formula, variables)
    except (TypeError, OverflowError):
        expected = None
    if expected is None or (is_complex and is_refused_for_complex(formula)):
        with pytest.raises((nk.DTypeError, nk.ArgumentError), match="at position"):
            nk.evaluate(formula, variables)
    elif is_complex and formula.startswith(("a * b", "square", "abs")):
        # NumPy fuses the parts of a complex product on some processors.
        result = nk.evaluate(formula, variables)
        assert result.dtype == expected.dtype
        ordinary = np.isfinite(expected)
        assert_allclose(result[ordinary], expected[ordinary], rtol=1e-6, atol=1e-44)
    else:
        assert_same(formula, variables, "cpu", expected)


@pytest.mark.parametrize("formula", OF_TWO)
def test_each_pair_of_types_is_promoted_and_computed_as_in_numpy(formula):
    for left, right in itertools.product(TYPES, TYPES):
        check_or_refuse(formula, {"a": edge_values(left)[:, None], "b": edge_values(right)})


@pytest.mark.parametrize("formula", OF_ONE)
def test_each_type_is_computed_as_in_numpy(formula):
    for dtype in TYPES:
        if (formula, dtype) == ("+a", "bool"):  # older versions of NumPy refuse it
            assert_same(formula, {"a": edge_values(dtype)}, "cpu", edge_values(dtype))
        else:
            check_or_refuse(formula, {"a": edge_values(dtype)})


@pytest.mark.parametrize("formula", OF_TWO)
def test_a_python_number_takes_the_type_of_the_array(formula):
    numbers = [True, 0, 3, -1, 300, 2**63, -(2**63), 0.1, 2j, np.float64(0.1), np.int16(3)]
    for dtype, number in itertools.product(TYPES, numbers):
        if dtype == "bool" and number == 2**63 and formula.split()[1] in COMPARISONS:
            continue  # NumPy has no rule for it
        check_or_refuse(formula, {"a": edge_values(dtype), "b": number})
        check_or_refuse(formula, {"a": number, "b": edge_values(dtype)})


@pytest.mark.parametrize("dtype", INTEGERS + REALS)
def test_edge_values_agree_on_every_device(any_device, dtype):
    formulas = [*OF_TWO, *OF_ONE, "a**2", "(a < c) | (c == a)", "where(a, a, b)"]
    if dtype in REALS:
        formulas = [text for text in formulas if not set(text) & set("&|^~") and "<<" not in text]
        formulas = [text for text in formulas if ">>" not in text]
        formulas += [
            "copysign(a, b)",
            "nextafter(a, b)",
            "signbit(a)",
            "sqrt(a)",
            "rint(a)",
            "a**-1",
        ]
    else:
        formulas = [*(text for text in formulas if text != "a / b"), "a ** (b & 63)"]
    # One kernel holds them all.
    choice = "".join(f"where(k == {k}, {text}, " for k, text in enumerate(formulas))
    variables = {
        "k": np.arange(len(formulas), dtype="uint8")[:, None, None],
        "a": edge_values(dtype)[:, None],
        "b": edge_values(dtype),
        "c": -200,
    }
    assert_same(f"{choice}a{')' * len(formulas)}", variables, any_device)


def random_variables(random, types):
    shapes = [(37, 20), (20,), (37, 1), ()]
    variables = {"x": with_edges(random, random_values(random, random.choice(types), shapes[0]))}
    for name in "yz":
        values = random_values(random, random.choice(types), shapes[random.integers(4)])
        variables[name] = np.asfortranarray(values) if random.random() < 0.2 else values
    return {**variables, "n": int(random.integers(1, 9)), "s": float(random.normal())}


def test_random_arithmetic_gives_the_bits_of_numpy(any_device):
    random = np.random.default_rng(3)
    left = rounds(any_device, 1500, 25)
    while left > 0:
        variables = random_variables(random, ["bool", *INTEGERS, *REALS * 4])
        formula = exact_formula(random, list(variables), 4)
        try:
            expected = by_numpy(formula, variables)
        except (TypeError, ValueError, ArithmeticError):
            continue
        if expected.ndim < 2:
            continue
        try:
            assert_same(formula, variables, any_device, expected)
            left -= 1
        except nk.ArgumentError as error:
            # In `where`, NumPy silently wraps an integer that does not fit.
            if "does not fit" not in str(error) or "where" not in formula:
                raise


def test_random_functions_agree_with_numpy(any_device):
    random = np.random.default_rng(4)
    for _ in range(rounds(any_device, 200, 8)):
        dtype = random.choice(REALS)
        variables = {"x": random.normal(size=(9, 31)), "y": random.normal(size=31)}
        variables = {name: values.astype(dtype) for name, values in variables.items()}
        formula = smooth_formula(random, ["x", "y"], 3)
        wide = {name: values.astype(np.longdouble) for name, values in variables.items()}
        result = nk.evaluate(formula, variables, device=any_device)
        assert result.dtype == by_numpy(formula, variables).dtype
        tolerance = 64 * np.finfo(dtype).eps
        assert_allclose(result, by_numpy(formula, wide), atol=tolerance, rtol=0, err_msg=formula)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_arithmetic_is_that_of_its_parts(any_device, dtype):
    random = np.random.default_rng(5)
    a, b = (random_values(random, dtype, 1001) for _ in range(2))
    expected = np.empty_like(a)
    expected.real = a.real * b.real - a.imag * b.imag
    expected.imag = a.real * b.imag + a.imag * b.real
    assert_same("a * b", {"a": a, "b": b}, any_device, expected)
    edges = {"a": edge_values(dtype)[:, None], "b": edge_values(dtype)}
    assert_same("where(a <= b, conj(a) - b, a / b) + imag(a)", edges, any_device)


@pytest.mark.parametrize(
    "formula",
    [
        "-2**2",
        "2**-1 + 2**3**2",
        "7 // -2 + -7 % 3 + 7.5 // 2 - 7.5 % -2",
        "1 + 2 << 3 & 0xFF ^ 0b11 | 0o7",
        "1_000 * .5 + 5. - 1E-3",
        "6.02 * 10**23",
        "(1 + 2j)**2 / 2j",
        "(2**70 + 1) % 5",
        "True + True",
        "(1 < 2) & (2.5 != 3)",
        "pi * e - inf",
        "x * 2**n",
        "x * sqrt(2)",
        "x * float32(sqrt(2))",
        "x * ((n < 0) * 2.5)",
        "clip(x, 1, 2.5)",
        "round(x / 2)",
        "mod(x, n)",
    ],
)
def test_plain_numbers_follow_python(formula):
    for n in (2, -2):
        assert_same(formula, {"x": np.arange(6, dtype="float32"), "n": n}, "cpu")


def test_fdim_is_the_positive_difference():
    result = nk.evaluate("fdim(x, 2)", {"x": np.array([5, 1, np.nan])})
    assert_array_equal(result, [3, 0, np.nan])


def test_the_kind_of_a_result_follows_the_value_of_a_power():
    x = np.arange(3, dtype="int16")
    types = [nk.evaluate("x * 2**n", {"x": x, "n": n}).dtype for n in (1, -1, 2)]
    assert types == ["int16", "float64", "int16"]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32"])
def test_functions_of_integers_are_at_least_float32(dtype):
    x = np.ones(3, dtype)
    assert nk.evaluate("sin(x)", {"x": x}).dtype == np.promote_types(np.sin(x).dtype, "float32")


def test_a_scalar_exponent_is_as_exact_as_in_numpy(any_device):
    x = np.concatenate([edge_values("float32"), np.linspace(0, 9, 500, dtype="float32")])
    for power, formula in [(2, "x * x"), (0.5, "sqrt(x)"), (-1, "1 / x")]:
        assert_same("x**p", {"x": x, "p": power}, any_device, by_numpy(formula, {"x": x}))
