#pragma once

// Complex arithmetic in real operations, written once for every back end.

#include "expression/formula/functions.hpp"
#include "expression/values.hpp"

namespace numkiln::expression::complex {

using Complex = Quantity;

Complex multiply(const Complex& a, const Complex& b);
Complex divide(const Complex& a, const Complex& b);
Complex power(const Complex& base, const Complex& exponent);
Complex sqrt(const Complex& z);
Complex exp(const Complex& z);
/// The natural logarithm times `factor`.
Complex log(const Complex& z, double factor = 1);
Complex sinh(const Complex& z);
Complex cosh(const Complex& z);
Complex tanh(const Complex& z);
Complex sin(const Complex& z);
Complex cos(const Complex& z);
Complex tan(const Complex& z);
Value abs(const Complex& z);
Value angle(const Complex& z);
Value are_equal(const Complex& a, const Complex& b);
/// NumPy's order: by real part, then by imaginary part.
Value precedes(const Complex& a, const Complex& b, Op order);
Complex choose(Value condition, const Complex& yes, const Complex& no);

}  // namespace numkiln::expression::complex
