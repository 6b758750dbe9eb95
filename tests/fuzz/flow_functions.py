"""Random functions with tangled control flow and many live values, as LLVM IR.

Variables are allocas, for mem2reg to turn into phis. No value is poison, and a NaN's bits are
never looked at, so every correct compiler gives the same results.
"""

import random
from dataclasses import dataclass

INTEGERS = ["i8", "i16", "i32", "i32", "i32", "i64", "i64", "i64", "i128"]
FLOATS = ["float", "double", "double", "x86_fp80"]
VECTORS = ["<4 x i32>", "<2 x i64>", "<8 x i32>"]
BITS = {"float": 32, "double": 64, "x86_fp80": 80, "<4 x i32>": 128, "<2 x i64>": 128}
BITS |= {"<8 x i32>": 256, "i1": 1} | {kind: int(kind[1:]) for kind in INTEGERS}
AREA_BYTES = 128  # Of each piece of memory that the functions use.
BY_VALUE = f"ptr byval([{AREA_BYTES} x i8]) align 8"
PREDICATES = ["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]
FLOAT_PREDICATES = ["oeq", "one", "olt", "ole", "ogt", "oge", "ueq", "une", "ult", "uge", "uno"]
DECLARATIONS = f"""
@shared = external global [{AREA_BYTES} x i8], align 32
@near = external dso_local global [{AREA_BYTES} x i8], align 32
@own = external thread_local global [{AREA_BYTES} x i8], align 32
declare i64 @Observe(i64) nounwind
declare i64 @MayThrow(i64)
declare void @Fill(ptr, i64) nounwind
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
"""


@dataclass(frozen=True)
class Signature:
    name: str
    result: str
    parameters: list[str]


class Values:
    """Writes the instructions that compute random values."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.lines: list[str] = []
        self.variables: list[tuple[str, str]] = []
        self.areas = ["@shared", "@near"]
        self.recent: list[tuple[str, str]] = []  # Values that dominate what is written next.

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def let(self, instruction: str) -> str:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def constant(self, kind: str) -> str:
        if kind in VECTORS:
            count, lane = kind[1:-1].split(" x ")
            return f"<{', '.join(f'{lane} {self.constant(lane)}' for _ in range(int(count)))}>"
        if kind == "x86_fp80":
            return self.rng.choice(["0xK00000000000000000000", "0xK4001C123456789ABCDEF"])
        if kind in FLOATS:
            return self.rng.choice(["0.0", "1.0", "-2.5", "0.125", "1000.0"])
        bits = BITS[kind]
        power = 1 << self.rng.randrange(bits)
        small = self.rng.randrange(-9, 42)
        choices = [0, 1, -1, 255, 2**32 - 1, power, ~power, power - 1, small, small]
        return str(self.rng.choice([*choices, self.rng.getrandbits(bits)]) % (1 << bits))

    def convert(self, value: str, kind: str, to: str) -> str:
        if kind in VECTORS and kind != to:
            lane = f"extractelement {kind} {value}, i32 {self.rng.randrange(2)}"
            return self.convert(self.let(lane), kind[-4:-1], to)
        if kind == to:
            return value
        if to in VECTORS:
            lane = f"{to[-4:-1]} {self.convert(value, kind, to[-4:-1])}"
            return self.let(f"insertelement {to} {self.constant(to)}, {lane}, i32 1")
        if kind in FLOATS and to not in FLOATS:
            integer = f"i{BITS[kind]}"
            value = self.let(f"bitcast {kind} {self.without_nan(value, kind)} to {integer}")
            narrow = "i32" if kind == "float" else "i64"
            if kind == "x86_fp80":
                value = self.let(f"trunc {integer} {value} to {narrow}")
            return self.convert(value, narrow, to)
        if kind in FLOATS:
            cast = "fpext" if BITS[kind] < BITS[to] else "fptrunc"
        elif to in FLOATS:
            cast = self.rng.choice(["sitofp", "uitofp"])
        else:
            cast = self.rng.choice(["zext", "zext", "sext"]) if BITS[kind] < BITS[to] else "trunc"
        return self.let(f"{cast} {kind} {value} to {to}")

    def without_nan(self, value: str, kind: str) -> str:
        is_nan = self.let(f"fcmp uno {kind} {value}, {value}")
        return self.let(f"select i1 {is_nan}, {kind} {self.constant(kind)}, {kind} {value}")

    def leaf(self, kind: str) -> str:
        recent = [value for value, other in self.recent[-6:] if other == kind]
        if recent and self.chance(0.3):
            return self.rng.choice(recent)
        alike = [variable for variable in self.variables if variable[1] == kind]
        name, other = self.rng.choice(alike if alike and self.chance(0.8) else self.variables)
        return self.convert(self.let(f"load {other}, ptr {name}"), other, kind)

    def address(self) -> str:
        """Has room for 32 bytes."""
        pointer = self.rng.choice(self.areas)
        if self.chance(0.5):
            kind = self.rng.choice(["i8", "i32", "i64"])
            index = self.let(f"and {kind} {self.leaf(kind)}, 7")
            element = self.rng.choice(["i8", "i16", "i32", "i64", "[3 x i8]"])
            pointer = self.let(f"getelementptr {element}, ptr {pointer}, {kind} {index}")
        return self.let(f"getelementptr i8, ptr {pointer}, i64 {self.rng.choice([0, 0, 4, 8, 33])}")

    def value(self, kind: str, depth: int = 2) -> str:
        if depth <= 0 or self.chance(0.2):
            return self.leaf(kind)
        if kind == "i1":
            result = self.condition(depth)
        elif kind != "x86_fp80" and self.chance(0.15):
            result = self.let(f"load {kind}, ptr {self.address()}, align 1")
        elif self.chance(0.12):
            test = self.value("i1", depth - 1)
            first, second = self.operand(kind, depth), self.operand(kind, depth)
            result = self.let(f"select i1 {test}, {kind} {first}, {kind} {second}")
        elif self.chance(0.15):
            other = self.rng.choice(["i1", *INTEGERS])
            result = self.convert(self.value(other, depth - 1), other, kind)
        else:
            result = self.arithmetic(kind, self.value(kind, depth - 1), self.operand(kind, depth))
        self.recent.append((result, kind))
        return result

    def operand(self, kind: str, depth: int) -> str:
        return self.constant(kind) if self.chance(0.3) else self.value(kind, depth - 1)

    def condition(self, depth: int) -> str:
        kind = self.rng.choice(INTEGERS)
        form = self.rng.randrange(10)
        if form == 0:
            first, second = self.value("i1", depth - 1), self.operand("i1", depth)
            return self.let(f"{self.rng.choice(['and', 'or', 'xor'])} i1 {first}, {second}")
        if form == 1:
            kind = self.rng.choice(FLOATS)
            operands = f"{self.value(kind, depth - 1)}, {self.operand(kind, depth)}"
            return self.let(f"fcmp {self.rng.choice(FLOAT_PREDICATES)} {kind} {operands}")
        x, y = self.value(kind, depth - 1), self.operand(kind, depth)
        if form == 2:
            return self.overflow(kind, x, y)[1]
        if form == 3:
            y = self.let(f"shl {kind} 1, {self.amount(kind, y)}")
        if form == 4:
            x, y = self.let(f"lshr {kind} {x}, {self.amount(kind, y)}"), "1"
        if form <= 5:
            x = self.let(f"and {kind} {x}, {y}")
            return self.let(f"icmp {self.rng.choice(['eq', 'ne'])} {kind} {x}, 0")
        return self.let(f"icmp {self.rng.choice(PREDICATES)} {kind} {x}, {'0' if form == 6 else y}")

    def amount(self, kind: str, value: str) -> str:
        return self.let(f"and {kind} {value}, {BITS[kind] - 1}")

    def overflow(self, kind: str, x: str, y: str) -> tuple[str, str]:
        name = self.rng.choice(["uadd", "uadd", "usub", "sadd", "ssub", "umul", "smul"])
        both = f"{{{kind}, i1}}"
        pair = self.let(f"call {both} @llvm.{name}.with.overflow.{kind}({kind} {x}, {kind} {y})")
        result, flag = (self.let(f"extractvalue {both} {pair}, {i}") for i in range(2))
        self.recent += [(result, kind), (flag, "i1")]
        return result, flag

    def arithmetic(self, kind: str, x: str, y: str) -> str:
        choice = self.rng.choice
        if kind in FLOATS:
            return self.let(f"{choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {kind} {x}, {y}")
        form = self.rng.randrange(20)
        if form >= 9 or kind in VECTORS:
            plain = choice(["add", "add", "sub", "mul", "and", "or", "xor", "xor"])
            return self.let(f"{plain} {kind} {x}, {y}")
        if form <= 1:
            return self.let(f"{choice(['shl', 'lshr', 'ashr'])} {kind} {x}, {self.amount(kind, y)}")
        if form == 2:
            operands = f"{kind} {x}, {kind} {choice([x, self.leaf(kind)])}, {kind} {y}"
            return self.let(f"call {kind} @llvm.{choice(['fshl', 'fshr'])}.{kind}({operands})")
        if form == 3:
            name = choice(["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat"])
            return self.let(f"call {kind} @llvm.{name}.{kind}({kind} {x}, {kind} {y})")
        if form == 4:
            name = choice(["ctlz", "cttz", "abs"])
            return self.let(f"call {kind} @llvm.{name}.{kind}({kind} {x}, i1 false)")
        if form == 5:
            mask = self.let(f"shl {kind} {choice([1, -1])}, {self.amount(kind, y)}")
            mask = self.let(f"{choice(['add', 'xor'])} {kind} {mask}, {choice([0, -1])}")
            return self.let(f"{choice(['and', 'or', 'xor'])} {kind} {x}, {mask}")
        first, second = self.two_results(kind, x, y, form)
        self.recent.append((first, kind))
        return self.let(f"{choice(['add', 'sub', 'xor'])} {kind} {first}, {second}")

    def two_results(self, kind: str, x: str, y: str, form: int) -> tuple[str, str]:
        """What one instruction can give at once."""
        if form == 6:
            y = self.let(f"or {kind} {self.let(f'lshr {kind} {y}, 1')}, 1")
            sign = self.rng.choice("us")
            first, second = self.rng.sample(["div", "rem"], 2)
            operands = f"{kind} {x}, {y}"
            return self.let(f"{sign}{first} {operands}"), self.let(f"{sign}{second} {operands}")
        if form == 7:
            wide, cast = f"i{2 * BITS[kind]}", self.rng.choice(["zext", "sext"])
            factors = [self.let(f"{cast} {kind} {value} to {wide}") for value in (x, y)]
            product = self.let(f"mul {wide} {', '.join(factors)}")
            high = self.let(f"lshr {wide} {product}, {BITS[kind]}")
            return self.let(f"mul {kind} {x}, {y}"), self.let(f"trunc {wide} {high} to {kind}")
        result, flag = self.overflow(kind, x, y)
        return self.rng.choice([result, self.leaf(kind)]), self.let(f"zext i1 {flag} to {kind}")


class Function(Values):
    """Block i is %b{i}. The last few return, and each jump backwards uses up fuel."""

    def __init__(self, rng: random.Random, name: str, callees: list[Signature]) -> None:
        super().__init__(rng)
        self.kinds = ["i1", *INTEGERS] if self.chance(0.6) else ["i32", "i64"]
        self.kinds += FLOATS * rng.choice([0, 0, 1, 4]) + VECTORS * rng.choice([0, 0, 0, 1, 4])
        parameters = [rng.choice(self.kinds) for _ in range(rng.choice([0, 1, 2, 4, 11]))]
        if self.chance(0.1):
            parameters.append(BY_VALUE)
        self.signature = Signature(name, rng.choice(["i64", *self.kinds]), ["i64", *parameters])
        self.callees = callees
        self.call_rate = rng.choice([0, 0.05, 0.2])
        self.inner_blocks = rng.choice([1, 2, 3, 5, 8, 14])
        self.blocks = self.inner_blocks + rng.randint(1, 3)
        self.ending_seeds = [rng.random() for _ in range(2)]

    def define(self) -> str:
        name, result, parameters = vars(self.signature).values()
        self.entry()
        for block in range(self.blocks):
            self.label(f"b{block}")
            for _ in range(self.rng.choice([0, 1, 2, 4, 7])):
                self.statement(block)
            if self.chance(0.3):
                self.common_ending()
            if block < self.inner_blocks:
                self.branch(block)
            else:
                self.leave()
        attribute = self.rng.choice(["", "", "", "", "optsize", '"frame-pointer"="all"'])
        formals = ", ".join(f"{kind} %a{i}" for i, kind in enumerate(parameters))
        head = f'define {result} @{name}({formals}) uwtable {attribute} section "cases"'
        head += " personality ptr @__gxx_personality_v0 {"
        return "\n  ".join([head, *self.lines]) + "\n}"

    def label(self, name: str) -> None:
        self.lines.append(f"{name}:")
        self.recent = []

    def add_variable(self, kind: str, value: str) -> None:
        name = f"%v{len(self.variables)}"
        self.lines.insert(0, f"{name} = alloca {kind}")
        self.lines.append(f"store {kind} {value}, ptr {name}")
        self.variables.append((name, kind))

    def entry(self) -> None:
        self.lines += ["%fuel = alloca i32", "store i32 12, ptr %fuel"]
        for i, kind in enumerate(self.signature.parameters):
            if kind == BY_VALUE:
                self.areas.append(f"%a{i}")
            else:
                self.add_variable(kind, f"%a{i}")
        for i in range(self.rng.choice([0, 0, 1, 2])):
            self.lines.append(f"br i1 {self.value('i1', 1)}, label %early{i}, label %late{i}")
            self.label(f"early{i}")
            self.leave(2)
            self.label(f"late{i}")
        if self.chance(0.15):
            self.areas.append(self.let("call ptr @llvm.threadlocal.address.p0(ptr @own)"))
        if self.chance(0.2):
            self.local_area(dynamic=self.chance(0.4))
        for _ in range(self.rng.choice([1, 3, 8, 14, 24])):
            kind = self.rng.choice(self.kinds)
            self.add_variable(kind, self.operand(kind, 2))
        self.lines.append("br label %b0")

    def local_area(self, dynamic: bool) -> None:
        alignment = self.rng.choice([1, 16, 64, 256])
        if dynamic:
            extra = self.let(f"and i64 {self.leaf('i64')}, 63")
            size = self.let(f"add i64 {extra}, {AREA_BYTES}")
            area = self.let(f"alloca i8, i64 {size}, align {alignment}")
        else:
            area = "%area"
            self.lines.insert(0, f"{area} = alloca [{AREA_BYTES} x i8], align {alignment}")
        self.lines.append(f"call void @Fill(ptr {area}, i64 {alignment})")
        self.areas.append(area)

    def assign(self, value: str, kind: str) -> None:
        name, to = self.rng.choice(self.variables)
        self.lines.append(f"store {to} {self.convert(value, kind, to)}, ptr {name}")

    def statement(self, block: int) -> None:
        name, kind = self.rng.choice(self.variables)
        if self.chance(self.call_rate):
            self.call_statement(block)
        elif self.chance(0.15):
            self.rotate(kind)
        elif self.chance(0.3):
            self.write_memory()
        elif self.chance(0.4) and kind != "i1":
            old = self.let(f"load {kind}, ptr {name}")
            new = self.arithmetic(kind, old, self.operand(kind, 2))
            self.lines.append(f"store {kind} {new}, ptr {name}")
        else:
            self.lines.append(f"store {kind} {self.operand(kind, 3)}, ptr {name}")

    def rotate(self, kind: str) -> None:
        names = [name for name, other in self.variables if other == kind]
        names = self.rng.sample(names, self.rng.randint(1, len(names)))
        values = [self.let(f"load {kind}, ptr {name}") for name in names]
        for name, value in zip(names, values[1:] + values[:1]):
            self.lines.append(f"store {kind} {value}, ptr {name}")

    def write_memory(self) -> None:
        kind = self.rng.choice([kind for kind in self.kinds if kind not in ("i1", "x86_fp80")])
        address = self.address()
        old = self.let(f"load {kind}, ptr {address}, align 1")
        if self.chance(0.2):  # It may overwrite what was just loaded.
            self.lines.append(f"store i32 {self.operand('i32', 1)}, ptr {self.address()}, align 1")
        new = self.operand(kind, 2)
        if self.chance(0.6):
            new = self.arithmetic(kind, old, new)
        if kind in FLOATS:
            new = self.without_nan(new, kind)
        self.lines.append(f"store {kind} {new}, ptr {address}, align 1")
        if self.chance(0.3):
            self.assign(self.rng.choice([old, new]), kind)

    def call_of(self, callee: Signature) -> str:
        arguments = [
            f"{kind} {self.rng.choice(self.areas) if kind == BY_VALUE else self.operand(kind, 1)}"
            for kind in callee.parameters
        ]
        return f"{callee.result} @{callee.name}({', '.join(arguments)})"

    def call_statement(self, block: int) -> None:
        runtime = [Signature(name, "i64", ["i64"]) for name in ("Observe", "MayThrow")]
        callee = self.rng.choice(self.callees if self.callees and self.chance(0.5) else runtime)
        if self.chance(0.1):
            saved = self.let("call ptr @llvm.stacksave.p0()")
            self.local_area(dynamic=True)
            self.write_memory()
            self.assign(self.let(f"call {self.call_of(callee)}"), callee.result)
            self.areas.pop()
            self.lines.append(f"call void @llvm.stackrestore.p0(ptr {saved})")
        elif block + 1 < self.blocks and self.chance(0.5):
            self.invoke(callee, self.rng.randrange(block + 1, self.blocks))
        else:
            self.assign(self.let(f"call {self.call_of(callee)}"), callee.result)

    def invoke(self, callee: Signature, handler: int) -> None:
        call = self.call_of(callee)
        tag = len(self.lines)
        result = self.let(f"invoke {call} to label %ok{tag} unwind label %pad{tag}")
        self.label(f"pad{tag}")
        if self.chance(0.7):
            caught = self.let("landingpad {ptr, i32} catch ptr null")
            exception = self.let(f"extractvalue {{ptr, i32}} {caught}, 0")
            self.let(f"call ptr @__cxa_begin_catch(ptr {exception})")
            self.lines += ["call void @__cxa_end_catch()", f"br label %b{handler}"]
        else:
            caught = self.let("landingpad {ptr, i32} cleanup")
            self.let(f"call i64 @Observe(i64 {self.digest(4)})")
            self.lines.append(f"resume {{ptr, i32}} {caught}")
        self.label(f"ok{tag}")
        self.assign(result, callee.result)

    def common_ending(self) -> None:
        outer, self.rng = self.rng, random.Random(self.rng.choice(self.ending_seeds))
        self.recent = []
        self.write_memory()
        if self.call_rate:
            self.let(f"call i64 @Observe(i64 {self.leaf('i64')})")
        self.rng = outer

    def branch(self, block: int) -> None:
        count = self.rng.choice([1, 2, 2, 2, 2, 3, 6])
        targets = [self.rng.randrange(self.blocks) for _ in range(count - 1)] + [block + 1]
        self.rng.shuffle(targets)
        if min(targets) <= block:
            fuel = self.let(f"add i32 {self.let('load i32, ptr %fuel')}, -1")
            self.lines.append(f"store i32 {fuel}, ptr %fuel")
            empty = self.let(f"icmp slt i32 {fuel}, 0")
            self.lines.append(f"br i1 {empty}, label %b{self.blocks - 1}, label %go{block}")
            self.lines.append(f"go{block}:")
        labels = [f"label %b{target}" for target in targets]
        if count == 1:
            self.lines.append(f"br {labels[0]}")
        elif self.chance(0.1):
            name = self.signature.name
            first, second = (f"ptr blockaddress(@{name}, %b{t})" for t in targets[:2])
            address = self.let(f"select i1 {self.value('i1')}, {first}, {second}")
            self.lines.append(f"indirectbr ptr {address}, [{', '.join(labels)}]")
        elif count == 2:
            self.lines.append(f"br i1 {self.value('i1')}, {', '.join(labels)}")
        else:
            kind = self.rng.choice(["i8", "i32", "i64"])
            index = self.let(f"and {kind} {self.value(kind, 1)}, {self.rng.choice([7, 15, 71])}")
            values = self.rng.sample([*range(10), 64, 66], self.rng.randint(count, 10))
            cases = " ".join(f"{kind} {value}, {self.rng.choice(labels)}" for value in values)
            self.lines.append(f"switch {kind} {index}, {labels[0]} [{cases}]")

    def digest(self, most: int) -> str:
        total = "1"
        for name, kind in self.rng.sample(self.variables, min(most, len(self.variables))):
            value = self.let(f"load {kind}, ptr {name}")
            if kind in VECTORS:
                value = self.let(f"call {kind[-4:-1]} @llvm.vector.reduce.add({kind} {value})")
                kind = kind[-4:-1]
            elif kind == "i128":
                value = self.let(f"xor i128 {value}, {self.let(f'lshr i128 {value}, 64')}")
            total = self.let(f"mul i64 {total}, 33")
            total = self.let(f"add i64 {total}, {self.convert(value, kind, 'i64')}")
        return total

    def leave(self, most: int = 40) -> None:
        result = self.signature.result
        digest = self.digest(most)
        callees = [c for c in self.callees if c.result == result and BY_VALUE not in c.parameters]
        if result == "i64" and self.chance(0.5):
            value = self.let(f"tail call i64 @Observe(i64 {digest})") if self.call_rate else digest
        else:
            self.lines.append(f"store i64 {digest}, ptr @near")
            tail = callees and self.chance(0.4)
            call = f"tail call {self.call_of(self.rng.choice(callees))}" if tail else None
            value = self.let(call) if call else self.operand(result, 2)
        self.lines.append(f"ret {result} {value}")


def _entry_point(rng: random.Random, index: int, callee: Signature) -> str:
    """Calls `callee` with arguments made from one number."""
    caller = Function(rng, "", [])
    caller.add_variable("i64", "%seed")
    result = caller.let(f"call {caller.call_of(callee)}")
    caller.lines.append(f"ret i64 {caller.convert(result, callee.result, 'i64')}")
    head = f'define internal i64 @enter{index}(i64 %seed) uwtable section "cases" {{'
    return "\n  ".join([head, *caller.lines]) + "\n}"


def random_module(seed: int, count: int) -> str:
    """Defines @entries, a list of `count` functions from i64 to i64 and a null pointer."""
    rng = random.Random(seed)
    parts = [DECLARATIONS]
    signatures: list[Signature] = []
    for i in range(count):
        # Groups of four bound the depth of calls.
        function = Function(rng, f"case{i}", signatures[i - i % 4:])
        parts += [function.define(), _entry_point(rng, i, function.signature)]
        signatures.append(function.signature)
    entries = "".join(f"ptr @enter{i}, " for i in range(count))
    return "\n".join([*parts, f"@entries = constant [{count + 1} x ptr] [{entries}ptr null]\n"])
