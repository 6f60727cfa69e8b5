// The PTX instructions that the kernels use, as a GPU does them where that differs from C++: conversions and
// shifts saturate, and every float32 NaN becomes one pattern of bits. ptx.h has those that reach memory or jump.
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <utility>

namespace ptx {

// A register holds any type in its low bits. Signed integers fill the rest with their sign.
using Register = uint64_t;

template <class T> T from(Register bits) {
	if constexpr (std::is_same_v<T, bool>) return bits != 0;
	T value;
	memcpy(&value, &bits, sizeof value);
	return value;
}

template <class T> Register bitsOf(T value) {
	if constexpr (std::is_integral_v<T>) return value;
	if (std::is_same_v<T, float> && value != value) return 0x7fffffff;
	Register bits = 0;
	memcpy(&bits, &value, sizeof value);
	return bits;
}

// An operation sets the first of some registers from the others.
struct Operation {
	void (*apply)(void (*function)(), Register *registers, const int *operands);
	void (*function)();
};

template <class Result, class... Args, size_t... I>
Result call(Result (*function)(Args...), const Register *registers, const int *operands, std::index_sequence<I...>) {
	return function(from<Args>(registers[operands[I]])...);
}

struct Operations : std::map<std::string, Operation> {
	template <class Result, class... Args> void add(const std::string &name, Result (*function)(Args...)) {
		auto apply = [](void (*f)(), Register *registers, const int *operands) {
			registers[operands[0]] = bitsOf(call((Result(*)(Args...))f, registers, operands + 1, std::index_sequence_for<Args...>()));
		};
		(*this)[name] = {apply, (void (*)())function};
	}

#define OPERATION(name, Result, parameters, value) add(name, +[] parameters -> Result { return value; })
#define UNARY(name, value) OPERATION(name "." + type, T, (T a), value)
#define BINARY(name, value) OPERATION(name "." + type, T, (T a, T b), value)
#define TEST(name, value) OPERATION("setp." name "." + type, bool, (T a, T b), value)

	template <class T> void integers(const std::string &type) {
		BINARY("add", (uint64_t)a + b), BINARY("sub", (uint64_t)a - b), BINARY("mul.lo", (uint64_t)a * b);
		BINARY("min", a < b ? a : b), BINARY("max", a > b ? a : b), BINARY("div", b ? a / b : ~T());
		BINARY("rem", b ? a % b : a);
		UNARY("neg", -(uint64_t)a);
		OPERATION("mad.lo." + type, T, (T a, T b, T c), (uint64_t)a * b + c);
		OPERATION("shr." + type, T, (T a, uint32_t n), n < 8 * sizeof a ? a >> n : a >> (8 * sizeof a - 1) >> 1);
		TEST("eq", a == b), TEST("ne", a != b), TEST("lt", a < b), TEST("le", a <= b), TEST("gt", a > b), TEST("ge", a >= b);
	}

	template <class T> void bits(const std::string &type) {
		BINARY("and", a & b), BINARY("or", a | b), BINARY("xor", a ^ b), UNARY("not", ~a), TEST("eq", a == b);
		OPERATION("shl." + type, T, (T a, uint32_t n), n < 8 * sizeof a ? (uint64_t)a << n : 0);
		OPERATION("shr." + type, T, (T a, uint32_t n), n < 8 * sizeof a ? a >> n : 0);
		OPERATION("bfi." + type, T, (T a, T b, uint32_t at, uint32_t n), b ^ ((b ^ a << at) & ((T(1) << n) - 1) << at));
	}

	template <class To, class T> static To truncate(T a) {
		using limits = std::numeric_limits<To>;
		return a != a ? 0 : a <= (T)limits::min() ? limits::min() : a >= (T)limits::max() ? limits::max() : (To)a;
	}

	template <class T> void floats(const std::string &type) {
		BINARY("add.rn", a + b), BINARY("sub.rn", a - b), BINARY("mul.rn", a * b), BINARY("div.rn", a / b);
		UNARY("rcp.rn", 1 / a), UNARY("sqrt.rn", sqrt(a)), UNARY("neg", -a), UNARY("abs", fabs(a)), BINARY("copysign", copysign(b, a));
		BINARY("min", b != b || a < b || (a == b && signbit(a)) ? a : b), BINARY("max", b != b || a > b || (a == b && signbit(b)) ? a : b);
		OPERATION("fma.rn." + type, T, (T a, T b, T c), fma(a, b, c));
		TEST("eq", a == b), TEST("lt", a < b), TEST("le", a <= b), TEST("gt", a > b), TEST("ge", a >= b), TEST("nan", a != a || b != b);
		TEST("num", a == a && b == b), TEST("equ", !(a < b || a > b)), TEST("ne", a < b || a > b);
		TEST("neu", a != b), TEST("ltu", !(a >= b)), TEST("leu", !(a > b)), TEST("gtu", !(a <= b)), TEST("geu", !(a < b));
		UNARY("cvt.rmi." + type +, floor(a)), UNARY("cvt.rpi." + type +, ceil(a));
		add("cvt.rzi.s32." + type, truncate<int32_t, T>), add("cvt.rzi.u32." + type, truncate<uint32_t, T>);
		convert<T, int32_t>("rn." + type + ".s32"), convert<T, uint32_t>("rn." + type + ".u32"), convert<T, uint16_t>("rn." + type + ".u16");
	}

	template <class To, class T> void convert(const std::string &types) { OPERATION("cvt." + types, To, (T a), a); }

	// Each digit of order picks one of the eight bytes, or its sign.
	static uint32_t permute(uint32_t low, uint32_t high, uint32_t order) {
		uint32_t picked = 0;
		for (int i = 0; i < 4; i++, order >>= 4) {
			uint8_t byte = ((uint64_t)high << 32 | low) >> 8 * (order & 7);
			picked |= (order & 8 ? byte >> 7 ? 255u : 0u : byte) << 8 * i;
		}
		return picked;
	}

	Operations() {
		integers<int16_t>("s16"), integers<int32_t>("s32"), integers<int64_t>("s64");
		integers<uint16_t>("u16"), integers<uint32_t>("u32"), integers<uint64_t>("u64");
		bits<uint16_t>("b16"), bits<uint32_t>("b32"), bits<uint64_t>("b64");
		floats<float>("f32"), floats<double>("f64");
		convert<double, float>("f64.f32"), convert<float, double>("rn.f32.f64"), convert<int64_t, int32_t>("s64.s32");
		convert<uint16_t, uint32_t>("u16.u32"), convert<uint32_t, uint16_t>("u32.u16");
		convert<uint32_t, uint64_t>("u32.u64"), convert<uint64_t, uint32_t>("u64.u32");
		for (std::string type : {"pred", "u16", "u32", "u64", "b32", "b64", "f32", "f64"}) {
			OPERATION("mov." + type, Register, (Register a), a);
			OPERATION("selp." + type, Register, (Register a, Register b, bool first), first ? a : b);
		}
		convert<double, int64_t>("rn.f64.s64"), convert<double, uint64_t>("rn.f64.u64");
		OPERATION("mul.wide.u16", uint32_t, (uint16_t a, uint16_t b), (uint32_t)a * b);
		OPERATION("mul.wide.s32", int64_t, (int32_t a, int32_t b), (int64_t)a * b);
		OPERATION("mul.wide.u32", uint64_t, (uint32_t a, uint32_t b), (uint64_t)a * b);
		OPERATION("clz.b64", uint32_t, (uint64_t a), a ? __builtin_clzll(a) : 64), add("prmt.b32", permute);
		OPERATION("and.pred", bool, (bool a, bool b), a && b), OPERATION("or.pred", bool, (bool a, bool b), a || b);
		OPERATION("xor.pred", bool, (bool a, bool b), a != b), OPERATION("not.pred", bool, (bool a), !a);
		OPERATION("cvta.to.global.u64", Register, (Register a), a);
		// It reads and writes only the upper half of a float64.
		OPERATION("rcp.approx.ftz.f64", Register, (Register a), bitsOf(1 / from<double>(a >> 32 << 32)) >> 32 << 32);
	}
};

} // namespace ptx
