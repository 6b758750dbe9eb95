"""Random one-operation functions in LLVM IR, whose results are fully defined."""

import random
import struct
from dataclasses import dataclass, field, replace
from typing import Callable

# Each float's bits, and how many of them are its exponent.
FLOATS = {
    "half": (16, 5),
    "bfloat": (16, 8),
    "float": (32, 8),
    "double": (64, 11),
    "x86_fp80": (80, 15),
    "fp128": (128, 15),
}
INTEGER_BITS = [1, 2, 7, 17, 24, 33, 48, 63, 65, 96, 127, 128, 128, 128, 129, 192, 256, 320, 640]
LANE_COUNTS = [1, 2, 2, 2, 3, 4, 4, 4, 5, 7, 8, 8, 8, 12, 16, 16, 19, 32, 64]


@dataclass(frozen=True)
class Type:
    bits: int  # Of a lane.
    lanes: int = 0  # 0 for a scalar.
    float_name: str = ""

    def __str__(self) -> str:
        lane = self.float_name or f"i{self.bits}"
        return f"<{self.lanes} x {lane}>" if self.lanes else lane

    @property
    def count(self) -> int:
        return self.lanes or 1

    @property
    def bytes(self) -> int:
        return self.bits * self.count // 8

    @property
    def lane(self) -> "Type":
        return replace(self, lanes=0)

    def ints(self, bits: int) -> "Type":
        return Type(bits, self.lanes)

    def floats(self, name: str) -> "Type":
        return Type(FLOATS[name][0], self.lanes, name)

    def in_memory(self) -> "Type":
        return replace(self, bits=-(-self.bits // 8) * 8)

    def is_ordinary(self) -> bool:
        """Whether C has it, so that compilers must agree on how it is passed."""
        if self.lanes and (self.bits > 64 or self.bits == 16 and self.float_name):
            return False
        return self.bits in (8, 16, 32, 64, 128) or bool(self.float_name)


@dataclass(frozen=True)
class Value:
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def _edgy_integer(rng: random.Random, bits: int) -> int:
    power = 1 << rng.randrange(bits)
    choices = [0, 1, -1, power, power - 1, -power, 1 << bits - 1, (1 << bits - 1) - 1]
    choices += [rng.getrandbits(bits) >> rng.randrange(bits) for _ in range(4)]
    choices += [rng.getrandbits(bits), rng.getrandbits(bits), power + (power >> 24) + 1]
    return rng.choice(choices) % (1 << bits)


def random_lane(rng: random.Random, kind: Type) -> int:
    """A lane's bits. NaNs are quiet, and 80-bit floats well formed."""
    if not kind.float_name:
        return _edgy_integer(rng, kind.bits)
    exponent_bits = FLOATS[kind.float_name][1]
    stored = kind.bits - 1 - exponent_bits
    digits = 63 if kind.bits == 80 else stored
    top = (1 << exponent_bits) - 1
    near_one = [top // 2 + rng.randrange(-3, reach) for reach in (3, 3, 12, 35, 66, 130)]
    exponent = min(rng.choice([0, top, rng.randrange(top), *near_one]), top)
    fraction = _edgy_integer(rng, digits)
    if exponent == top and fraction:
        fraction |= 1 << digits - 1
    if kind.bits == 80 and exponent:
        fraction |= 1 << digits
    return (rng.getrandbits(1) << exponent_bits | exponent) << stored | fraction


@dataclass
class Case:
    rng: random.Random
    name: str = ""
    inputs: list[Type] = field(default_factory=list)
    output: Type = Type(8)
    by_value: bool = False
    lines: list[str] = field(default_factory=list)
    result: str = ""

    def signature(self, name: str) -> str:
        if self.by_value:
            parameters = ", ".join(f"{kind} %in{i}" for i, kind in enumerate(self.inputs))
            return f"{self.output} @{name}({parameters})"
        pointers = "".join(f"ptr %p{i}, " for i in range(len(self.inputs)))
        return f"void @{name}({pointers}ptr %out)"

    def define(self, name: str) -> str:
        lines = [*self.lines, f"ret {self.result}"]
        if not self.by_value:
            loads = [f"%in{i} = load {t}, ptr %p{i}, align 1" for i, t in enumerate(self.inputs)]
            lines = [*loads, *self.lines, f"store {self.result}, ptr %out, align 1", "ret void"]
        body = "".join(f"  {line}\n" for line in lines)
        return f"define {self.signature(name)} {{\n{body}}}\n"

    def emit(self, kind: Type, instruction: str) -> Value:
        value = Value(kind, f"%v{len(self.lines)}")
        self.lines.append(f"{value.name} = {instruction}")
        return value

    def cast(self, op: str, value: Value, kind: Type) -> Value:
        return value if value.type == kind else self.emit(kind, f"{op} {value} to {kind}")

    def binary(self, op: str, a: Value, b: Value) -> Value:
        kind = a.type.ints(1) if "cmp " in op else a.type
        return self.emit(kind, f"{op} {a}, {b.name}")

    def call(self, name: str, kind: Type, *operands: Value | str) -> Value:
        return self.emit(kind, f"call {kind} @llvm.{name}({', '.join(map(str, operands))})")

    def select(self, condition: Value, a: Value, b: Value) -> Value:
        return self.emit(a.type, f"select {condition}, {a}, {b}")

    def constant(self, kind: Type, number: float) -> Value:
        if kind.float_name and kind.bits != 64:
            wide = self.constant(kind.floats("double"), number)
            return self.cast("fpext" if kind.bits > 64 else "fptrunc", wide, kind)
        text = f"0x{struct.pack('>d', number).hex()}" if kind.float_name else str(number)
        return Value(kind, f"splat ({kind.lane} {text})" if kind.lanes else text)

    def input(self, kind: Type) -> Value:
        if kind.lanes and kind.bits == 1 and self.rng.randrange(4):
            return self.mask(kind, self.rng.choice([8, 16, 32, 64]))
        self.inputs.append(kind.in_memory())
        return self.cast("trunc", Value(self.inputs[-1], f"%in{len(self.inputs) - 1}"), kind)

    def mask(self, kind: Type, bits: int) -> Value:
        """From compares of lanes with so many bits, and from integers."""
        source = self.pick("integer logic compare compare")
        # llc 22 gets this wrong for other numbers of lanes.
        if source == "integer" and kind.lanes in (2, 4, 8, 16, 32, 64):
            return self.cast("bitcast", self.input(Type(kind.lanes)), kind)
        if source == "logic":
            operands = self.mask(kind, bits), self.mask(kind, bits)
            return self.binary(self.pick("and and or xor"), *operands)
        compared = kind.ints(bits)
        compare = f"icmp {self.pick('eq ne slt sge ult ugt')}"
        return self.binary(compare, self.input(compared), self.operand(compared))

    def operand(self, kind: Type) -> Value:
        """An input, or now and then a constant."""
        if kind.lanes and self.rng.randrange(8) == 0:
            first = self.emit(kind, f"insertelement {kind} poison, {self.input(kind.lane)}, i32 0")
            zeros = f"{kind.ints(32)} zeroinitializer"
            return self.emit(kind, f"shufflevector {first}, {kind} poison, {zeros}")
        if kind.float_name or self.rng.randrange(4):
            return self.input(kind)
        lanes = [_edgy_integer(self.rng, kind.bits) for _ in range(kind.count)]
        if kind.lanes and self.rng.randrange(2):
            return Value(kind, "<" + ", ".join(f"{kind.lane} {lane}" for lane in lanes) + ">")
        return self.constant(kind, lanes[0])

    def without_nan(self, value: Value) -> Value:
        if not value.type.float_name:
            return value
        is_number = self.binary("fcmp ord", value, value)
        return self.select(is_number, value, self.constant(value.type, 7))

    def finish(self, name: str, value: Value) -> None:
        extend = self.rng.choice(["zext", "sext"])
        value = self.cast(extend, self.without_nan(value), value.type.in_memory())
        self.name = f"{name} {self.inputs[0]} to {value.type}"
        self.output = value.type
        self.result = str(value)
        is_ordinary = all(kind.is_ordinary() for kind in [*self.inputs, self.output])
        # llc returns the third and fourth of a vector's separate floats on the x87 stack.
        is_ordinary &= not (self.output.float_name and self.output.lanes in (3, 5, 7))
        self.by_value = is_ordinary and self.rng.randrange(3) == 0

    def pick(self, words: str) -> str:
        return self.rng.choice(words.split())

    def some_lanes(self) -> int:
        return self.rng.choice(LANE_COUNTS) if self.rng.randrange(3) else 0

    def some_ints(self, lanes: int) -> Type:
        if self.rng.randrange(8) < (7 if lanes else 2):
            return Type(self.rng.choice([1, 8, 8, 16, 16, 32, 32, 64, 64]), lanes)
        return Type(self.rng.choice(INTEGER_BITS[: 13 if lanes else None]), lanes)

    def some_floats(self, lanes: int) -> Type:
        names = "float double float double half " + ("" if lanes else "x86_fp80 fp128 bfloat")
        return Type(0, lanes).floats(self.pick(names))

    def some_type(self, lanes: int) -> Type:
        return self.some_ints(lanes) if self.rng.randrange(3) else self.some_floats(lanes)


def _integer_arithmetic(case: Case) -> None:
    kind = case.some_ints(case.some_lanes())
    op = case.pick("add sub mul and or xor shl lshr ashr udiv sdiv urem srem icmp ushl sshl")
    a, b = case.input(kind), case.operand(kind)
    if op == "icmp":
        op += " " + case.pick("eq ne ult ule ugt uge slt sle sgt sge")
    elif "sh" in op:
        b = case.binary("and", b, case.constant(kind, (1 << kind.bits.bit_length() - 1) - 1))
    elif op[1:] in ("div", "rem"):
        one = case.constant(kind, 1)
        b = case.select(case.binary("icmp ugt", case.binary("add", b, one), one), b, one)
        op = "udiv" if kind.bits == 1 else op
    saturates = op in ("ushl", "sshl")
    case.finish(op, case.call(f"{op}.sat", kind, a, b) if saturates else case.binary(op, a, b))


def _integer_intrinsic(case: Case) -> None:
    kind = case.some_ints(case.some_lanes())
    a = case.input(kind)
    operands: dict[str, Callable[[], list[Value | str]]] = {
        "ctpop bitreverse" + (" bswap" if kind.bits % 16 == 0 else ""): lambda: [],
        "ctlz cttz abs": lambda: ["i1 false"],
        "umin umax smin smax": lambda: [case.operand(kind)],
        "uadd.sat sadd.sat usub.sat ssub.sat": lambda: [case.operand(kind)],
        "fshl fshr": lambda: [case.rng.choice([a, case.input(kind)]), case.operand(kind)],
    }
    names = case.rng.choice(list(operands))
    name = case.pick(names)
    case.finish(name, case.call(name, kind, a, *operands[names]()))


def _overflow(case: Case) -> None:
    kind = case.some_ints(case.some_lanes())
    name = case.pick("uadd sadd usub ssub umul smul") + ".with.overflow"
    pair = f"{{ {kind}, {kind.ints(1)} }}"
    both = case.emit(kind, f"call {pair} @llvm.{name}({case.input(kind)}, {case.operand(kind)})")
    value = case.emit(kind, f"extractvalue {pair} {both.name}, 0")
    flag = case.emit(kind.ints(1), f"extractvalue {pair} {both.name}, 1")
    case.finish(name, case.binary("xor", value, case.cast("sext", flag, kind)))


def _float_arithmetic(case: Case) -> None:
    kind = case.some_floats(case.some_lanes())
    a = case.input(kind)
    roundings = "floor ceil trunc rint nearbyint round roundeven"
    extremes = "minnum maxnum minimum maximum minimumnum maximumnum"
    op = case.pick(f"fadd fsub fmul fdiv frem fcmp fcmp fneg fabs sqrt {roundings} {extremes} fma")
    op = case.pick(f"{op} {op} {op} {op} {op} {op} {op} {op} copysign is.fpclass")
    if op == "fcmp":
        op += " " + case.pick("oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une")
    if op.split()[0] in ("fadd", "fsub", "fmul", "fdiv", "frem", "fcmp"):
        value = case.binary(op, a, case.input(kind))
    elif op == "fneg":
        value = case.emit(kind, f"fneg {a}")
    elif op == "is.fpclass":
        value = case.call(op, kind.ints(1), a, f"i32 {case.rng.randrange(1024)}")
    elif op == "fma":
        # llc rounds a bfloat's twice.
        addend = case.constant(kind, 0) if kind.float_name == "bfloat" else case.input(kind)
        value = case.call(op, kind, a, case.input(kind), addend)
    elif op in extremes.split() or op == "copysign":
        value = case.call(op, kind, a, case.input(kind))
    else:
        value = case.call(op, kind, a)
    if op in ("minnum", "maxnum"):  # Either zero will do.
        value = case.binary("fadd", value, case.constant(kind, 0))
    case.finish(op, value)


def _math(case: Case) -> None:
    kind = case.some_floats(case.rng.choice([0, 0, 2, 3, 4]))
    a = case.input(kind)
    op = case.pick("sin tanh exp2 exp10 log pow atan2 powi ldexp frexp lrint lround")
    if op in ("pow", "atan2"):
        value = case.call(op, kind, a, case.input(kind))
    elif op in ("powi", "ldexp"):
        exponent = case.input(Type(8) if op == "powi" else kind.ints(16))
        value = case.call(op, kind, a, case.cast("sext", exponent, exponent.type.ints(32)))
    elif op == "frexp":
        pair = f"{{ {kind}, {kind.ints(32)} }}"
        both = case.emit(kind, f"call {pair} @llvm.frexp({a})")
        index = case.rng.randrange(2)
        value = case.emit([kind, kind.ints(32)][index], f"extractvalue {pair} {both.name}, {index}")
    elif op in ("lrint", "lround"):
        fits = case.binary("fcmp olt", case.call("fabs", kind, a), case.constant(kind, 2.0**62))
        value = case.call(op, kind.ints(64), case.select(fits, a, case.constant(kind, 0)))
    else:
        value = case.call(op, kind, a)
    case.finish(op, value)


def _float_to_integer(case: Case, a: Value, to: Type) -> None:
    op = case.pick("fptosi fptoui")
    if case.rng.randrange(3) == 0 and to.bits <= 128:
        case.finish(f"{op}.sat", case.call(f"{op}.sat", to, a))
        return
    limit = 2.0 ** (to.bits - (op == "fptosi"))
    below = case.binary("fcmp olt", a, case.constant(a.type, limit))
    above = case.binary("fcmp ogt", a, case.constant(a.type, -limit if op == "fptosi" else -1))
    fits = case.binary("and", below, above)
    case.finish(op, case.select(fits, case.cast(op, a, to), case.constant(to, 0)))


def _conversion(case: Case) -> None:
    lanes = case.some_lanes()
    source, to = case.some_type(lanes), case.some_type(lanes)
    # llc rounds to bfloat twice or with routines that libgcc lacks, and its conversions of
    # integers over 128 bits are right only for some floats.
    if to.float_name == "bfloat" and source.float_name != "float":
        to = to.floats("half")
    if source.bits > 128 and to.float_name:
        to = to.floats("double")
    if to.bits > 128 and source.float_name:
        source = source.floats(case.pick("float double"))
    a = case.input(source)
    if source.float_name and not to.float_name:
        _float_to_integer(case, a, to)
        return
    if source.float_name:
        op = "fpext" if to.bits > source.bits else "fptrunc" if to.bits < source.bits else "bitcast"
    elif to.float_name:
        op = case.pick("sitofp uitofp")
    else:
        op = "trunc" if to.bits < source.bits else case.pick("zext sext")
    case.finish(op, case.cast(op, a, to))


def _bitcast(case: Case) -> None:
    source = case.some_type(case.some_lanes())
    total = source.bits * source.count
    lane = case.some_type(2).lane
    to = replace(lane, lanes=total // lane.bits) if total % lane.bits == 0 else Type(total)
    case.finish("bitcast", case.cast("bitcast", case.input(source), to))


def _mask_bits(case: Case) -> None:
    lanes = case.rng.choice([4, 8, 16, 32, 64])
    mask = case.mask(Type(1, lanes), max(8, case.rng.choice([256, 512, 512]) // lanes))
    bits = case.cast("bitcast", mask, Type(lanes))
    case.finish("mask bits", case.cast("zext", bits, Type(128)))


def _logic(case: Case) -> None:
    kind = case.some_ints(case.some_lanes())
    inner = case.binary(case.pick("and or xor"), case.input(kind), case.operand(kind))
    case.finish("logic", case.binary(case.pick("and or xor"), inner, case.operand(kind)))


def _select(case: Case) -> None:
    kind = case.some_type(case.some_lanes())
    condition = case.input(Type(1, case.rng.choice([0, kind.lanes, kind.lanes])))
    case.finish("select", case.select(condition, case.input(kind), case.operand(kind)))


def _shuffle_mask(rng: random.Random, lanes: int, count: int) -> list[int]:
    """Often the same in each group of lanes, or moving several lanes as one."""
    first, step = rng.randrange(2 * lanes), rng.randrange(5)
    group = rng.choice([2, 4, 8, 16, lanes])
    pattern = [rng.randrange(group) + rng.choice([0, lanes]) for _ in range(group)]
    half = rng.choice([0, lanes // 2])
    pick: Callable[[int], int] = rng.choice(
        [
            lambda i: first + i * step,
            lambda i: first % 2 + i * step,
            lambda i: rng.randrange(2 * lanes),
            lambda i: i + rng.choice([0, lanes]),
            lambda i: half + i // 2 + i % 2 * lanes,
            lambda i: i // group * group + pattern[i % group],
            lambda i: i ^ group - 1,
        ]
    )
    run = rng.choice([1, 1, 1, 2, 4])
    reach = lanes * rng.choice([1, 2, 2])
    picks = [pick(i) for i in range(count)]
    return [(picks[i // run] * run + i % run) % reach for i in range(count)]


def _shuffle(case: Case) -> None:
    kind = case.some_type(case.rng.choice(LANE_COUNTS))
    count = case.rng.choice([kind.lanes, kind.lanes, case.rng.choice(LANE_COUNTS)])
    a = case.input(kind)
    b = case.operand(kind) if case.rng.randrange(4) else case.constant(kind, 0)
    picks = ", ".join(f"i32 {pick}" for pick in _shuffle_mask(case.rng, kind.lanes, count))
    instruction = f"shufflevector {a}, {b}, <{count} x i32> <{picks}>"
    case.finish("shufflevector", case.emit(replace(kind, lanes=count), instruction))


def _masked(case: Case) -> None:
    kind = case.some_type(case.rng.choice(LANE_COUNTS[:-3]))
    kind = kind if kind.bits in (8, 16, 32, 64) else kind.ints(32)
    slot = case.emit(Type(64), f"alloca {kind}")
    case.lines.append(f"store volatile {case.input(kind)}, ptr {slot.name}")
    place = f"ptr align 1 {slot.name}"
    store, load = case.rng.choice([("store", "load"), ("compressstore", "expandload")])
    operands = f"{case.input(kind)}, {place}, {case.input(kind.ints(1))}"
    case.lines.append(f"call void @llvm.masked.{store}({operands})")
    mask = case.input(kind.ints(1))
    name = f"masked.{load}"
    case.finish(name, case.call(name, kind, place, mask, case.operand(kind)))


def _gathered(case: Case) -> None:
    kind = case.some_type(case.rng.choice([2, 3, 4, 8, 8, 16, 16, 32]))
    kind = kind if kind.bits in (16, 32, 64) else kind.ints(32)
    slot = case.emit(Type(64), f"alloca {kind}")
    case.lines.append(f"store volatile {case.input(kind)}, ptr {slot.name}")

    def places() -> str:
        index = kind.ints(case.rng.choice([32, 64]))
        lanes = case.binary("urem", case.input(index), case.constant(index, kind.lanes))
        # Negative indexes from the end, so that they have to be extended rightly.
        lanes = case.binary("sub", lanes, case.constant(index, kind.lanes))
        end = case.emit(Type(64), f"getelementptr {kind.lane}, ptr {slot.name}, i32 {kind.lanes}")
        pointers = case.emit(index, f"getelementptr {kind.lane}, ptr {end.name}, {lanes}")
        return f"<{kind.lanes} x ptr> align 1 {pointers.name}"

    def mask() -> Value:
        is_full = case.rng.randrange(3) == 0
        return case.constant(kind.ints(1), 1) if is_full else case.input(kind.ints(1))

    case.lines.append(f"call void @llvm.masked.scatter({case.input(kind)}, {places()}, {mask()})")
    case.finish("gather", case.call("masked.gather", kind, places(), mask(), case.operand(kind)))


def _widened(case: Case) -> None:
    """Arithmetic in wider lanes, perhaps clamped and narrowed again, as vectorizers write it."""
    narrow = Type(case.rng.choice([8, 16, 32]), case.rng.choice([2, 4, 8, 16, 32]))
    wide = narrow.ints(min(narrow.bits * case.rng.choice([2, 2, 4]), 64))
    half = 1 << narrow.bits - 1

    def number(*choices: int) -> Value:
        return case.constant(wide, case.rng.choice(choices))

    def operand() -> Value:
        if case.rng.randrange(4) == 0:
            return case.input(wide)
        return case.cast(case.pick("zext zext sext"), case.input(narrow), wide)

    value = operand()
    for step in (case.pick("mul add average distance shift clamp clamp mask") for _ in range(2)):
        if step in ("mul", "add"):
            other = operand() if case.rng.randrange(3) else number(3, 7, 9, -5, 1000)
            value = case.binary(step, value, other)
        elif step == "average":
            value = case.binary("add", case.binary("add", value, number(1)), operand())
            value = case.binary("lshr", value, number(1))
        elif step == "distance":
            value = case.call("abs", wide, case.binary("sub", value, operand()), "i1 false")
        elif step == "shift":
            amount = number(narrow.bits, narrow.bits - 1, wide.bits - narrow.bits, wide.bits - 1)
            value = case.binary(case.pick("lshr ashr"), value, amount)
        elif step == "clamp":
            value = case.call("smax", wide, value, number(0, 0, -half, -half, -half - 1, 5))
            high = number(half - 1, 2 * half - 1, half, 100)
            value = case.call(case.pick("smin smin umin"), wide, value, high)
        else:
            flag = case.binary("icmp slt", value, operand())
            value = case.binary("add", value, case.cast("zext", flag, wide))
    case.finish("widened", case.cast("trunc", value, case.rng.choice([narrow, narrow, wide])))


def _lanes(case: Case) -> None:
    kind = case.some_type(case.rng.choice(LANE_COUNTS))
    a = case.input(kind)
    op = case.pick("extractelement insertelement build reduce")
    if op == "build":
        value = case.constant(kind, 0)
        skipped = case.rng.choice([0, 0.5])
        scalars = [case.input(kind.lane) for _ in range(case.rng.choice([1, 2, 3, 8]))]
        for i in range(kind.lanes):
            if case.rng.random() >= skipped:
                scalar = case.rng.choice(scalars)
                value = case.emit(kind, f"insertelement {value}, {scalar}, i32 {i}")
    elif op == "reduce" and kind.float_name:
        op = "vector.reduce." + case.pick("fadd fmul fminimum fmaximum")
        start = [] if op.endswith("imum") else [case.input(kind.lane)]
        value = case.call(op, kind.lane, *start, a)
    elif op == "reduce":
        op = "vector.reduce." + case.pick("add mul and or xor umin umax smin smax")
        value = case.call(op, kind.lane, a)
    else:
        index = case.binary("urem", case.operand(Type(32)), case.constant(Type(32), kind.lanes))
        if op == "extractelement":
            value = case.emit(kind.lane, f"{op} {a}, {index}")
        else:
            value = case.emit(kind, f"{op} {a}, {case.input(kind.lane)}, {index}")
    case.finish(op, value)


def random_case(rng: random.Random) -> Case:
    case = Case(rng)
    common = [_integer_arithmetic, _integer_intrinsic, _float_arithmetic, _conversion]
    common += [_shuffle, _widened]
    rare = [_overflow, _bitcast, _mask_bits, _logic, _select, _lanes, _masked, _gathered, _math]
    rng.choice([*common, *common, *rare])(case)
    return case
