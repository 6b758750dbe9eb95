"""Prints IR in the form of kinds.ll: a kernel for each operation on each type."""

import re
from collections.abc import Iterator

INTEGERS = [
    "i1", "i7", "i8", "i16", "i24", "i32", "i48", "i64", "i128",
    "<4 x i8>", "<2 x i16>", "<3 x i32>", "<2 x i64>",
]  # fmt: skip
FLOATS = ["half", "bfloat", "float", "double", "<2 x half>", "<2 x bfloat>", "<3 x float>"]
FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}

Body = tuple[str, str]  # Instructions that compute %r from %a, %b and %c, and the type of %r.


def element(type_: str) -> str:
    return type_.strip("<>").split()[-1]


def like(type_: str, lane: str) -> str:
    return re.sub(r"\w+(?=>?$)", lane, type_, count=1)


def bits(type_: str) -> int:
    return FLOAT_BITS.get(element(type_)) or int(element(type_)[1:])


def splat(type_: str, value: object) -> str:
    return f"splat ({element(type_)} {value})" if "<" in type_ else str(value)


def call(name: str, type_: str, operands: str, extra: str = "", result: str = "") -> Body:
    arguments = ", ".join(f"{type_} %{operand}" for operand in operands)
    return f"%r = call {result or type_} @llvm.{name}({arguments}{extra})", result or type_


def integer_operations(t: str) -> Iterator[tuple[str, Body]]:
    for op in "add sub mul and or xor".split():
        yield op, (f"%r = {op} {t} %a, %b", t)
    for cond in "eq ne ult uge sgt sle".split():
        pick = f"%r = select {like(t, 'i1')} %p, {t} %a, {t} %c"
        yield cond, (f"%p = icmp {cond} {t} %a, %b\n{pick}", t)
    for name in "smin umax".split():
        yield name, call(name, t, "ab")
    for other in INTEGERS[:9]:
        for op in ["trunc"] if bits(other) < bits(t) else ["zext", "sext"]:
            if bits(other) != bits(t) and ("<" not in t or bits(other) in (8, 16, 32, 64)):
                yield f"{op}_{other}", (f"%r = {op} {t} %a to {like(t, other)}", like(t, other))
    for to in ["half", "float", "double"] if bits(t) <= 64 else []:
        for op in ["sitofp", "uitofp"]:
            yield f"{op}_{to}", (f"%r = {op} {t} %a to {like(t, to)}", like(t, to))
    if t == "i1":
        return
    yield "mad", (f"%m = mul {t} %a, %b\n%r = add {t} %m, %c", t)
    for op in "shl lshr ashr".split():
        yield op, (f"%n = urem {t} %b, {splat(t, bits(t))}\n%r = {op} {t} %a, %n", t)
        mask = f"%r = and {t} %s, {splat(t, 31)}"
        yield f"{op}_field", (f"%s = {op} {t} %a, {splat(t, 3)}\n{mask}", t)
    for op in "udiv sdiv urem srem".split():
        safe = f"%e = and {t} %b, {splat(t, -4)}\n%d = or {t} %e, {splat(t, 2)}"
        yield op, (f"{safe}\n%r = {op} {t} %a, %d", t)
        yield f"{op}_7", (f"%r = {op} {t} %a, {splat(t, 7)}", t)
    for name in "ctpop bitreverse".split() + ["bswap"] * (bits(t) % 16 == 0):
        yield name, call(name, t, "a")
    for name in "ctlz cttz abs".split():
        yield name, call(name, t, "a", ", i1 false")
    for name in "uadd.sat sadd.sat usub.sat ssub.sat".split():
        yield name, call(name, t, "ab")
    for name in "fshl fshr".split():
        yield name, call(name, t, "abc")
    flag = like(t, "i1")
    for name in "uadd ssub umul smul".split():
        pair = f"%o = call {{ {t}, {flag} }} @llvm.{name}.with.overflow({t} %a, {t} %b)"
        yield f"{name}_overflow", (f"{pair}\n%r = extractvalue {{ {t}, {flag} }} %o, 1", flag)


def float_operations(t: str) -> Iterator[tuple[str, Body]]:
    for op in "fadd fsub fmul fdiv".split():
        yield op, (f"%r = {op} {t} %a, %b", t)
    yield "no_fusion", (f"%m = fmul {t} %a, %b\n%r = fsub {t} %m, %c", t)
    yield "fneg", (f"%r = fneg {t} %a", t)
    for cond in "oeq one olt uge ueq ord uno".split():
        yield cond, (f"%r = fcmp {cond} {t} %a, %b", like(t, "i1"))
    for name in "fabs sqrt floor ceil trunc rint round".split():
        yield name, call(name, t, "a")
    for name in "copysign minimum maximum".split():
        yield name, call(name, t, "ab")
    if bits(t) > 16:  # The host rounds twice for the others.
        yield "fma", call("fma", t, "abc")
    yield "class", call("is.fpclass", t, "a", ", i32 663", like(t, "i1"))
    for other in FLOAT_BITS:
        if bits(other) != bits(t):
            op = "fptrunc" if bits(other) < bits(t) else "fpext"
            yield f"to_{other}", (f"%r = {op} {t} %a to {like(t, other)}", like(t, other))
    for to in ["i8", "i32", "i64"]:
        for name in ["fptosi.sat", "fptoui.sat"]:
            yield f"{name}_{to}", call(name, t, "a", result=like(t, to))


def load(name: str, type_: str, offset: int) -> str:
    address = f"%{name}.p = getelementptr i8, ptr %in, i64 {offset}\n"
    if "<" in type_ or type_ in FLOAT_BITS:
        return f"{address}%{name} = load {type_}, ptr %{name}.p"
    return f"{address}%{name}.w = load i256, ptr %{name}.p, align 16\n" + (
        f"%{name} = trunc i256 %{name}.w to {type_}"
    )


def store(type_: str) -> str:
    """NaNs are made one value, and odd widths whole bytes, since targets differ in those."""
    if element(type_) in FLOAT_BITS:
        return (
            f"%nan = fcmp uno {type_} %r, %r\n"
            f"%v = select {like(type_, 'i1')} %nan, {type_} {splat(type_, '2.5')}, {type_} %r\n"
            f"store {type_} %v, ptr %out"
        )
    if bits(type_) % 8 == 0:
        return f"store {type_} %r, ptr %out"
    return f"%v = sext {type_} %r to {like(type_, 'i8')}\nstore {like(type_, 'i8')} %v, ptr %out"


def main() -> None:
    for type_ in INTEGERS + FLOATS:
        operations = float_operations if type_ in FLOATS else integer_operations
        for name, (body, result) in operations(type_):
            symbol = re.sub(r"\W", "", f"{name}_{type_}")
            print(f"define ptx_kernel void @{symbol}(ptr %in, ptr %out) {{")
            for index, operand in enumerate("abc"):
                if f"%{operand}" in body:
                    print(load(operand, type_, 32 * index))
            print(body, store(result), "ret void\n}\n", sep="\n")


if __name__ == "__main__":
    main()
